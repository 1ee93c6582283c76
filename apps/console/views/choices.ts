import { html } from 'hono/html';
import { type Choice, choicesFor, describeDecision, nameOf, releasesAnswer } from '../../../libs/review/actions.js';
import { keepOffer } from '../../../libs/review/keep-offer.js';
import type { Decision, PersonAction } from '../../../libs/store/records.js';
import type { Review } from '../../../libs/store/reviews.js';
import type { AnswerDelivery } from '../../../libs/store/turns.js';
import { type DraftName, draftField, keyHint, lateBox, sendRow, sentAs } from './draft.js';
import { type Html, prose, words } from './format.js';

/** A review, with what has become of its turn's answer since it was decided. */
export interface ShownReview extends Review {
  delivery?: AnswerDelivery;
}

export const isUndelivered = ({ decision, item, delivery }: ShownReview): boolean =>
  delivery === 'failed' && decision !== undefined && releasesAnswer(decision, item.subject.kind);

const KEYS: Record<ReturnType<typeof nameOf>, string> = {
  approve: 'a',
  allow: 'a',
  happened: 'a',
  reject: 'x',
  deny: 'x',
  did_not_happen: 'x',
  revise: 'r',
  explain: 'r',
  pick: 'p',
  edit: 'e',
  answer: 'e',
  rejudge: 'g',
};

const form = ({ id }: Review, action: PersonAction, inside: Html): Html =>
  html`<form method="post" action="/reviews/${id}"><input type="hidden" name="action" value="${action}">${inside}</form>`;

const button = (review: Review, { action, label, style }: Choice): Html =>
  form(
    review,
    action,
    html`<button class="${style}" data-key="${KEYS[action]}">${label}${keyHint(KEYS[action])}</button>`,
  );

const draftOf = ({ id, item }: Review, action: PersonAction): DraftName => ({
  id,
  action,
  path: `/reviews/${id}`,
  personal: item.personal,
});

function writingBox(review: Review, choice: Choice, returned?: string): Html {
  const { action, label, style, asksFor = '' } = choice;
  const { subject } = review.item;
  const key = KEYS[nameOf(choice)];
  const initial = action === 'edit' && 'text' in subject ? subject.text : '';
  const field = draftField({
    draft: draftOf(review, action),
    name: 'input',
    label: asksFor,
    rows: 6,
    key,
    initial,
    returned,
  });
  return html`<details name="writing" ${returned === undefined ? '' : 'open'}><summary class="button ${style}">${label}${keyHint(key)}</summary>${form(review, action, html`${field}${sendRow('Send')}`)}</details>`;
}

/** Leads to the form that keeps a released answer, if this one can be kept. */
export const keepLink = ({ id, item, decision }: Review): Html | '' =>
  keepOffer(item, decision) ? html` <a class="keep" href="/reviews/${id}/keep">Keep as a verified answer…</a>` : '';

/** Who decided what. It also tells the script which text has been sent, so that its draft can go. */
export function decisionView({ id, decision, item, delivery }: ShownReview): Html | '' {
  if (!decision) return '';
  const sent = decision.input ? sentAs({ id, action: decision.action }, decision.input) : '';
  return html`<span ${sent}>${words(describeDecision(decision, item.subject.kind, delivery))}</span>`;
}

/** The one part of a review that is updated, so an update never touches a box in which someone is writing. */
export function rulingView(review: ShownReview): Html {
  const { id, decision } = review;
  const ruling =
    decision &&
    html`<p class="banner ${isUndelivered(review) ? 'bad' : ''}">${decisionView(review)}${keepLink(review)}</p>${decision.input ? prose(decision.input) : ''}`;
  return html`<div id="ruling-${id}" role="status" data-live>${ruling}</div>`;
}

/** `refused` is a decision that did not count, whose text is given back. */
export function choicesView(review: ShownReview, refused?: Decision): Html {
  const controls = choicesFor(review.item.subject).map((choice) => {
    if (!choice.asksFor) return review.decision ? '' : button(review, choice);
    const returned = refused?.action === choice.action ? refused.input : undefined;
    return review.decision
      ? lateBox(draftOf(review, choice.action), choice.label, returned)
      : writingBox(review, choice, returned);
  });
  return html`<div class="choices ${review.decision ? 'decided' : ''}">${rulingView(review)}${controls}</div>`;
}
