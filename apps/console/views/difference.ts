import { diffWordsWithSpace } from 'diff';
import { html } from 'hono/html';
import { legibly } from '../../../libs/review/dossier.js';
import type { Html } from './format.js';

/** The comparison runs on the thread that runs turns, so it gives up early. */
const LIMITS = { maxEditLength: 600, timeout: 100 };

export function difference(before: string, after: string): Html {
  if (before === after) return html`<p class="muted">Nothing changed.</p>`;
  const changes = diffWordsWithSpace(legibly(before), legibly(after), LIMITS);
  if (!changes) return html`<p class="muted">Too much changed to compare word by word.</p>`;
  const marked = changes.map(({ added, removed, value }) =>
    added ? html`<ins>${value}</ins>` : removed ? html`<del>${value}</del>` : value,
  );
  return html`<div class="prose" dir="auto">${marked}</div>`;
}
