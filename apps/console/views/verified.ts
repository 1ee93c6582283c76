import { html } from 'hono/html';
import { head } from '../../../libs/core/text.js';
import type { VerifiedAnswer } from '../../../libs/knowledge/verified.js';
import { describeAudience } from '../../../libs/review/keep-offer.js';
import type { KeepAudience } from '../../../libs/store/records.js';
import { answerView } from './answer.js';
import { difference } from './difference.js';
import { type DraftName, draftField, keyHint, lateBox, sendRow, sentAs } from './draft.js';
import { dateTime, type Html, prose, words } from './format.js';

export type Wording = Pick<VerifiedAnswer, 'question' | 'answer'>;

const EXCERPT_CHARACTERS = 200;

const draftOf = (id: string, action: keyof Wording): DraftName => ({
  id,
  action: `verified ${action}`,
  path: `/verified/${id}`,
});

export const VERIFIED_HEADINGS = ['Question', 'Answer', 'Agent', 'Verified by', 'When'];

export const verifiedRow = ({ id, question, answer, agent, by, verifiedAt }: VerifiedAnswer, zone: string): Html[] => [
  html`<a class="about" href="/verified/${id}" data-row>${words(head(question, EXCERPT_CHARACTERS))}</a>`,
  html`<span class="about">${words(head(answer, EXCERPT_CHARACTERS))}</span>`,
  html`${agent}`,
  words(by.name),
  dateTime(verifiedAt, zone),
];

/** `version` lets the server refuse a form that was filled in before someone else's edit. */
const form = ({ key }: VerifiedAnswer, path: string, inside: Html): Html =>
  html`<form method="post" action="${path}"><input type="hidden" name="version" value="${key}" data-shown="${key}">${inside}</form>`;

function editBox(kept: VerifiedAnswer, returned?: Wording): Html {
  const field = (part: keyof Wording, shown: { name: string; label: string; rows: number; key?: string }): Html =>
    draftField({ ...shown, draft: draftOf(kept.id, part), initial: kept[part], returned: returned?.[part] });
  const inside = html`
    ${field('question', { name: 'question', label: 'The question', rows: 2 })}
    ${field('answer', { name: 'input', label: 'The answer, which is then cited as verified by you today', rows: 8, key: 'e' })}
    ${sendRow('Save')}`;
  return html`<details name="writing" ${returned ? 'open' : ''}><summary class="button">Edit${keyHint('e')}</summary>${form(kept, `/verified/${kept.id}`, inside)}</details>`;
}

const RETIRE = html`
  <p>The agent will no longer find this answer. That cannot be undone.</p>
  <div class="send"><button class="danger">Retire it</button></div>`;

const changes = (kept: VerifiedAnswer, returned: Wording): Html[] =>
  (['question', 'answer'] as const)
    .filter((part) => kept[part] !== returned[part])
    .map((part) => html`<h3>What your text changes in the ${part}</h3>${difference(kept[part], returned[part])}`);

const ownChoices = (kept: VerifiedAnswer, returned?: Wording): Html => html`
  <div class="choices">
    ${editBox(kept, returned)}
    <details name="writing"><summary class="button danger">Retire</summary>${form(kept, `/verified/${kept.id}/retire`, RETIRE)}</details>
  </div>`;

/** Says why there is no form, and gives back any text that was written for one. */
const noChoices = (id: string, why: string, returned?: Wording): Html => html`
  <p class="banner">${why}</p>
  <div class="choices decided">
    ${lateBox(draftOf(id, 'question'), 'the question', returned?.question)}
    ${lateBox(draftOf(id, 'answer'), 'the answer', returned?.answer)}
  </div>`;

const NOT_OWN = 'This answer is not from your desks alone. Ask its own reviewers or the operator to change it.';

/** `isOwn` says whether the viewer may change it. `returned` is an edit that was refused, which `isOvertaken` if someone else's came first. */
export function verifiedView(
  kept: VerifiedAnswer,
  { zone, audience, isOwn }: { zone: string; audience?: KeepAudience; isOwn: boolean },
  returned?: Wording & { isOvertaken: boolean },
): Html {
  const { id, agent, question, answer, by, verifiedAt } = kept;
  const seenBy = audience
    ? `It can be shown to ${describeAudience(audience)}.`
    : `It is shown to nobody, since the agent ${agent} has no sources.`;
  return html`
    <article class="card review alone">
      <header><h2>Verified by ${words(by.name)}</h2><span class="muted">${by.id} · ${dateTime(verifiedAt, zone)}</span></header>
      <p class="muted">${seenBy}</p>
      <h3 ${sentAs(draftOf(id, 'question'), question)}>Question</h3>${prose(question)}
      <h3 ${sentAs(draftOf(id, 'answer'), answer)}>Answer</h3>${answerView(answer)}
      ${returned?.isOvertaken ? changes(kept, returned) : ''}
      ${isOwn ? ownChoices(kept, returned) : noChoices(id, NOT_OWN, returned)}
    </article>`;
}

/** Stands in the place of an answer that is gone. */
export const retiredView = (id: string, returned?: Wording): Html => html`
  <article class="card review alone">
    ${noChoices(id, 'There is no such verified answer. It has been retired, or it is not yours to see.', returned)}
  </article>`;
