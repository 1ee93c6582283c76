import { Hono } from 'hono';
import { html } from 'hono/html';
import { z } from 'zod';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import { deliveriesOf } from '../../../libs/store/browse.js';
import { entriesOf, findSessions, type TurnSummary, turnsIn } from '../../../libs/store/console/turns.js';
import { ago, badge, empty, type Html, table, words } from '../views/format.js';
import { page } from '../views/layout.js';
import { outcomeBadge, turnView } from '../views/turn.js';
import { notFound, parsed, type SignedIn, type Site, type Visit } from '../views/visit.js';

const SESSIONS_PER_PAGE = 50;
const TURNS_PER_PAGE = 10;
const MAX_QUERY_CHARACTERS = 200;
const MAX_WORDS = 8;
const OUTCOMES = ['answered', 'held', 'rejected', 'stopped'] as const;

const wordsIn = (query: string): string[] => query.toWellFormed().match(/[^\s\p{Cc}]+/gu) ?? [];

const querySchema = z.object({
  q: z
    .string()
    .max(MAX_QUERY_CHARACTERS, `Search for at most ${MAX_QUERY_CHARACTERS} characters.`)
    .refine((query) => wordsIn(query).length <= MAX_WORDS, `Search for at most ${MAX_WORDS} words.`)
    .default(''),
  outcome: z.enum([...OUTCOMES, '']).default(''),
  before: z
    .string()
    .regex(/^[0-9a-f]+$/, "Not a turn's id.")
    .optional(),
});

/** One row more than a page holds is read, to learn whether another page follows. */
function older(c: Visit, found: TurnSummary[], perPage: number): Html | '' {
  const last = found.length > perPage ? found[perPage - 1] : undefined;
  return last
    ? html`<p><a class="button" href="?${new URLSearchParams({ ...c.req.query(), before: last.id }).toString()}">Older</a></p>`
    : '';
}

const row = (turn: TurnSummary): (Html | string)[] => [
  html`<a class="about" href="/sessions/${turn.sessionId}#turn-${turn.id}" data-row>${words(turn.title || '(no text)')}</a>`,
  turn.delegated ? badge('plain', 'sub-agent') : words(turn.authorName),
  `${turn.platform}:${turn.chat}`,
  turn.agent,
  outcomeBadge(turn.outcome),
  ago(turn.startedAt),
];

export const sessionPages = ({ store }: Runtime): Site =>
  new Hono<SignedIn>()
    .get('/', async (c) => {
      const { q, outcome, before } = parsed(querySchema, c.req.query());
      const filter = { words: wordsIn(q), outcome: outcome || undefined };
      const found = await findSessions(store, c.var.scope, filter, { before, limit: SESSIONS_PER_PAGE + 1 });
      const headings = ['Request', 'From', 'Where', 'Agent', 'Outcome', 'When'];
      const none =
        q || outcome
          ? 'Nothing fits. The first 1,000 characters of each request and answer are searched.'
          : 'There are no sessions yet.';
      const body = html`
        <header>
          <h1>Sessions</h1>
          <form class="search" role="search">
            <input type="search" name="q" value="${q}" maxlength="${MAX_QUERY_CHARACTERS}" placeholder="Words, a name or an id" aria-label="Search" data-key="/">
            <select name="outcome" aria-label="Outcome">
              <option value="">any outcome</option>
              ${OUTCOMES.map((kind) => html`<option ${kind === outcome ? 'selected' : ''}>${kind}</option>`)}
            </select>
            <button>Search</button>
          </form>
        </header>
        <div id="found" class="stack" data-live>
          <div class="card wide-first">${found.length > 0 ? table(headings, found.slice(0, SESSIONS_PER_PAGE).map(row)) : empty(none)}</div>
          ${older(c, found, SESSIONS_PER_PAGE)}
        </div>`;
      return page(c, 'Sessions', body);
    })
    .get('/:id{[0-9a-f]+}', async (c) => {
      const id = c.req.param('id');
      const { before } = parsed(querySchema, c.req.query());
      const found = await turnsIn(store, c.var.scope, id, { before, limit: TURNS_PER_PAGE + 1 });
      if (found.length === 0) throw notFound('session');
      const turns = found.slice(0, TURNS_PER_PAGE);
      const ids = turns.map((turn) => turn.id);
      const [entries, deliveries] = await Promise.all([entriesOf(store, id, ids), deliveriesOf(store, ids)]);
      const views = turns.map((turn) => {
        const isItsOwn = ({ turnId }: { turnId: string }): boolean => turnId === turn.id;
        return turnView(turn, entries.filter(isItsOwn), deliveries.filter(isItsOwn));
      });
      const body = html`
        <header><h1>Session</h1><code>${id}</code><span class="muted">Newest turn first.</span></header>
        <div id="turns" class="stack" data-live>${views}${older(c, found, TURNS_PER_PAGE)}</div>`;
      return page(c, 'Session', body);
    });
