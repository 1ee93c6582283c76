import { html } from 'hono/html';
import { type Choice, choicesFor, describeDecision, releasesAnswer } from '../../../libs/review/actions.js';
import type { Decision, PersonAction } from '../../../libs/store/records.js';
import type { Review } from '../../../libs/store/reviews.js';
import type { AnswerDelivery } from '../../../libs/store/turns.js';
import { type Html, prose, words } from './format.js';

/** A review, with what has become of its turn's answer since it was decided. */
export interface ShownReview extends Review {
  delivery?: AnswerDelivery;
}

export const isUndelivered = ({ decision, item, delivery }: ShownReview): boolean =>
  delivery === 'failed' && decision !== undefined && releasesAnswer(decision, item.subject.kind);

const KEYS: Record<PersonAction, string> = {
  approve: 'a',
  allow: 'a',
  happened: 'a',
  reject: 'x',
  deny: 'x',
  did_not_happen: 'x',
  revise: 'r',
  edit: 'e',
  answer: 'e',
  rejudge: 'g',
};

const keyHint = (keys: string): Html => html`<kbd aria-hidden="true">${keys}</kbd>`;

const form = ({ id }: Review, action: PersonAction, inside: Html): Html =>
  html`<form method="post" action="/reviews/${id}"><input type="hidden" name="action" value="${action}">${inside}</form>`;

const button = (review: Review, { action, label, style }: Choice): Html =>
  form(
    review,
    action,
    html`<button class="${style}" data-key="${KEYS[action]}">${label}${keyHint(KEYS[action])}</button>`,
  );

/** The attributes by which the script finds a field's draft. */
const draftOf = ({ id, item }: Review, action: PersonAction): Html =>
  html`data-review="${id}" data-action="${action}" data-personal="${String(Boolean(item.personal))}"`;

/** A browser drops the first line break in a textarea. */
const fieldText = (text: string): string => `\n${text}`;

const DISCARD = html`<button type="reset" class="quiet">Discard</button>`;
const UNSAVED = html`<p class="unsaved" role="alert" hidden>This browser cannot store your text. Copy it before you leave the page.</p>`;

function writingBox(review: Review, { action, label, asksFor }: Choice, returned?: string): Html {
  const { subject } = review.item;
  const isReturned = returned !== undefined;
  const text = returned ?? (action === 'edit' && 'text' in subject ? subject.text : '');
  const inside = html`
    <label>${asksFor}<textarea name="input" rows="6" dir="auto" required data-key="${KEYS[action]}" data-returned="${String(isReturned)}" ${draftOf(review, action)}>${fieldText(text)}</textarea></label>
    <div class="send"><button type="submit" class="primary">Send${keyHint('Ctrl Enter')}</button>${DISCARD}</div>${UNSAVED}`;
  return html`<details name="writing" ${isReturned ? 'open' : ''}><summary class="button">${label}${keyHint(KEYS[action])}</summary>${form(review, action, inside)}</details>`;
}

/** Holds a text that came too late. It is hidden until the server or the script has one to put in it. */
function lateBox(review: Review, { action, label }: Choice, returned?: string): Html {
  const field = html`<textarea rows="6" dir="auto" readonly aria-label="Your text for ${label}" ${draftOf(review, action)}>${fieldText(returned ?? '')}</textarea>`;
  return html`<details ${returned ? 'open' : 'hidden'}><summary>Your text, which was not sent</summary>${form(review, action, html`${field}${DISCARD}${UNSAVED}`)}</details>`;
}

/** Who decided what. It also tells the script which text has been sent, so that its draft can go. */
export function decisionView({ id, decision, item, delivery }: ShownReview): Html | '' {
  if (!decision) return '';
  const sent = decision.input
    ? html`data-review="${id}" data-action="${decision.action}" data-sent="${decision.input}"`
    : '';
  return html`<span ${sent}>${words(describeDecision(decision, item.subject.kind, delivery))}</span>`;
}

/** The one part of a review that is updated, so an update never touches a box in which someone is writing. */
export function rulingView(review: ShownReview): Html {
  const { id, decision } = review;
  const ruling =
    decision &&
    html`<p class="banner ${isUndelivered(review) ? 'bad' : ''}">${decisionView(review)}</p>${decision.input ? prose(decision.input) : ''}`;
  return html`<div id="ruling-${id}" role="status" data-live>${ruling}</div>`;
}

/** `refused` is a decision that did not count, whose text is given back. */
export function choicesView(review: ShownReview, refused?: Decision): Html {
  const controls = choicesFor(review.item.subject).map((choice) => {
    if (!choice.asksFor) return review.decision ? '' : button(review, choice);
    const returned = refused?.action === choice.action ? refused.input : undefined;
    return (review.decision ? lateBox : writingBox)(review, choice, returned);
  });
  return html`<div class="choices ${review.decision ? 'decided' : ''}">${rulingView(review)}${controls}</div>`;
}
