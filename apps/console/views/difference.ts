import { type Change, diffWordsWithSpace } from 'diff';
import { html } from 'hono/html';
import { legibly } from '../../../libs/review/dossier.js';
import type { Html } from './format.js';

const LIMITS = { maxEditLength: 600, timeout: 3000 };

/** With a callback, the comparison lets the event loop turn after each step. Gives nothing past its limits. */
const compare = (before: string, after: string): Promise<Change[] | undefined> =>
  new Promise((callback) => diffWordsWithSpace(before, after, { ...LIMITS, callback }));

export async function difference(before: string, after: string): Promise<Awaited<Html>> {
  if (before === after) return html`<p class="muted">Nothing changed.</p>`;
  const changes = await compare(legibly(before), legibly(after));
  if (!changes) return html`<p class="muted">Too much changed to compare word by word.</p>`;
  const marked = changes.map(({ added, removed, value }) =>
    added ? html`<ins>${value}</ins>` : removed ? html`<del>${value}</del>` : value,
  );
  return html`<div class="prose" dir="auto">${marked}</div>`;
}
