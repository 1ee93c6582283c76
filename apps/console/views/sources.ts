import { html } from 'hono/html';
import { describePassage, markOf, type Reference } from '../../../libs/core/passage.js';
import { type Html, prose, words } from './format.js';

function nameOf(reference: Reference): Html {
  const { url, verified, document } = reference;
  const name = words(describePassage(reference));
  if (verified) return html`<a href="/verified/${document}">${name}</a>`;
  return url && /^https?:\/\//i.test(url) ? html`<a href="${url}" target="_blank" rel="noreferrer">${name}</a>` : name;
}

/** What an answer cites, by its marks, with each passage's text where that is stored. */
export function sourcesView(cited: readonly (Reference & { text?: string })[]): Html | '' {
  const items = cited.map((each) => {
    const passage =
      each.text &&
      html`<details open><summary class="muted">The passage</summary><div class="central">${prose(each.text)}</div></details>`;
    return html`<li><code>${markOf(each.number)}</code> ${nameOf(each)} <span class="muted">${each.source}</span>${passage}</li>`;
  });
  return items.length > 0 ? html`<ul class="sources" aria-label="Sources">${items}</ul>` : '';
}
