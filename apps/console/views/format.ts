import { html } from 'hono/html';
import { DateTime } from 'luxon';
import { legibly } from '../../../libs/review/dossier.js';

/** Made only by the `html` template, which escapes every string that is put into it. */
export type Html = ReturnType<typeof html>;

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

export const count = (value: number): string => Math.round(value).toLocaleString('en-US');
export const counted = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const percent = (share: number): string => `${Number((share * 100).toFixed(1))}%`;

export const dollars = (usd: number): string =>
  `$${usd.toLocaleString('en-US', { minimumFractionDigits: 2, maximumFractionDigits: usd < 1 ? 4 : 2 })}`;

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const;

/** The largest unit of which a span has at least two. */
export const unitFor = (ms: number): (typeof UNITS)[number] => UNITS.find(([, size]) => ms >= 2 * size) ?? UNITS[3];

export function span(ms: number): string {
  const [name, size] = unitFor(ms);
  return `${Math.round(Math.max(0, ms) / size)} ${name}`;
}

export const utc = (at: Date): string => `${at.toISOString().slice(0, 19).replace('T', ' ')} UTC`;

export const dateTime = (at: Date, zone: string): Html =>
  html`<time datetime="${at.toISOString()}">${DateTime.fromJSDate(at, { zone }).setLocale('en').toFormat('yyyy-MM-dd HH:mm:ss')}</time>`;

/** It changes at most once a minute, so that a live page is not redrawn for it alone. */
export function ago(at: Date): Html {
  const ms = Date.now() - at.getTime();
  return html`<time datetime="${at.toISOString()}" title="${utc(at)}">${ms < 120_000 ? 'just now' : `${span(ms)} ago`}</time>`;
}

export const badge = (tone: Tone, label: string): Html => html`<span class="badge ${tone}">${label}</span>`;

/** What a person, a model or a tool wrote, with its hidden characters spelt out. */
export const prose = (text: string): Html => html`<div class="prose" dir="auto">${legibly(text)}</div>`;
export const words = (text: string): Html => html`<bdi>${legibly(text)}</bdi>`;

export const empty = (text: Html | string): Html => html`<p class="empty">${text}</p>`;

/** On a phone each row becomes a card, whose cells are labelled with the headings. */
export const table = (headings: string[], rows: (Html | string)[][]): Html => html`
  <table>
    <thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${row.map((cell, at) => html`<td data-label="${headings[at]}">${cell}</td>`)}</tr>`)}</tbody>
  </table>`;

export const tile = (label: string, value: string, note: Html | string): Html =>
  html`<div class="card tile"><dt>${label}</dt><dd>${value}</dd><dd class="muted">${note}</dd></div>`;

export const outcomeName = (kind: string): string => kind.replace('_', ' ');

/** Says why what was sent did not count. */
export const refusal = (why?: string): Html | '' =>
  why ? html`<p class="banner bad" role="alert">${words(why)}</p>` : '';
