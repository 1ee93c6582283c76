import { html } from 'hono/html';
import { DateTime } from 'luxon';
import { z } from 'zod';
import { chatOf } from '../../../libs/config/bindings.js';
import type { Config } from '../../../libs/config/config.js';
import type { Scope } from '../../../libs/store/console/scope.js';
import { SHOWN_OUTCOMES, type TurnFilter } from '../../../libs/store/console/turns.js';
import { type Html, outcomeName } from './format.js';

const MAX_QUERY_CHARACTERS = 200;
const MAX_TERMS = 8;
const DAYS_BACK = new Map([
  ['today', 0],
  ['yesterday', 1],
]);

/** The words of a query, and its phrases in quotes. A phone's curly quotes count, and the last may be left open. */
export function termsIn(query: string): string[] {
  const pieces = query
    .toWellFormed()
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .split(/["“”„]/);
  return pieces.flatMap((piece, at) => (at % 2 === 1 ? piece.trim() : piece.split(' '))).filter(Boolean);
}

const isDay = (day: string): boolean => day === '' || DAYS_BACK.has(day) || z.iso.date().safeParse(day).success;

export const name: z.ZodDefault<z.ZodString> = z
  .string()
  .regex(/^\P{Cc}{0,200}$/u, 'Give at most 200 characters, and no control character.')
  .default('');

export interface Search {
  q: string;
  day: string;
  agent: string;
  chat: string;
  outcome: NonNullable<TurnFilter['outcome']> | '';
}

export const searchSchema: z.ZodType<Search> = z.object({
  q: z
    .string()
    .max(MAX_QUERY_CHARACTERS, `Search for at most ${MAX_QUERY_CHARACTERS} characters.`)
    .refine((query) => termsIn(query).length <= MAX_TERMS, `Search for at most ${MAX_TERMS} words or phrases.`)
    .default(''),
  day: z.string().refine(isDay, 'Give today, yesterday, or a date such as 2030-01-31.').default(''),
  agent: name,
  chat: name,
  outcome: z.enum([...SHOWN_OUTCOMES, '']).default(''),
});

function startOf(day: string, zone: string): DateTime {
  const days = DAYS_BACK.get(day);
  const within = days === undefined ? DateTime.fromISO(day, { zone }) : DateTime.now().setZone(zone).minus({ days });
  return within.startOf('day');
}

/** Returns nothing if the search asks for nothing. */
export function filterOf({ q, day, agent, chat, outcome }: Search, zone: string): TurnFilter | undefined {
  const terms = termsIn(q);
  if (terms.length === 0 && !(day || agent || chat || outcome)) return undefined;
  const start = day ? startOf(day, zone) : undefined;
  const began = start && { from: start.toJSDate(), to: start.endOf('day').toJSDate() };
  return { terms, began, agent: agent || undefined, chat: chat || undefined, outcome: outcome || undefined };
}

/** The chosen value is always among the options, since a link may name one that the config does not. */
export function select(
  field: string,
  label: string,
  options: readonly string[],
  chosen: string,
  labelOf: (option: string) => string = String,
): Html {
  const all = [...new Set([...options, chosen])].filter(Boolean);
  return html`
    <select name="${field}" aria-label="${label}">
      <option value="">any ${field}</option>
      ${all.map((option) => html`<option value="${option}" ${option === chosen ? 'selected' : ''}>${labelOf(option)}</option>`)}
    </select>`;
}

/** The agents and the chats of the bindings that someone's desks cover. */
export function namesIn(config: Config, scope: Scope): { agents: string[]; chats: string[] } {
  if (scope === 'all') return { agents: Object.keys(config.agents), chats: config.bindings.map(chatOf) };
  const bindings = scope.bindings.flatMap((each) => (each.covered ? each.binding : []));
  return { agents: bindings.map((each) => each.agent), chats: bindings.map(chatOf) };
}

/** Today and Yesterday send the form. They come before the date field, since the first value of `day` is the one read. */
export function searchForm(config: Config, scope: Scope, { q, day, agent, chat, outcome }: Search): Html {
  const { agents, chats } = namesIn(config, scope);
  return html`
    <form class="filters" role="search">
      <div>
        <input type="search" name="q" value="${q}" maxlength="${MAX_QUERY_CHARACTERS}" placeholder="Words, a “phrase”, a name or an id" aria-label="Search" data-key="/">
        <button class="primary">Search</button>
      </div>
      <div>
        <button name="day" value="today">Today</button>
        <button name="day" value="yesterday">Yesterday</button>
        <input type="date" name="day" value="${day && startOf(day, config.timezone).toISODate()}" aria-label="Day">
        ${select('agent', 'Agent', agents, agent)}
        ${select('chat', 'Chat', chats, chat)}
        ${select('outcome', 'Outcome', SHOWN_OUTCOMES, outcome, outcomeName)}
      </div>
    </form>`;
}
