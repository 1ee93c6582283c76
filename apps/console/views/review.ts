import { html } from 'hono/html';
import { head } from '../../../libs/core/text.js';
import { type Choice, choicesFor, describeDecision, wasUnjudged } from '../../../libs/review/actions.js';
import { dossierOf, exactly, type Section, TITLES } from '../../../libs/review/dossier.js';
import type { OpenReview } from '../../../libs/store/console/open-reviews.js';
import type { Decision, PersonAction, TimelineEntry } from '../../../libs/store/records.js';
import type { Review } from '../../../libs/store/reviews.js';
import { difference } from './difference.js';
import { ago, badge, type Html, prose, utc, words } from './format.js';

const KEYS: Record<PersonAction, string> = {
  approve: 'a',
  allow: 'a',
  happened: 'a',
  reject: 'x',
  deny: 'x',
  did_not_happen: 'x',
  revise: 'r',
  edit: 'e',
  rejudge: 'g',
};

const ROW_CHARACTERS = 140;

export function reviewRow({ id, createdAt, item: { asker, request, subject } }: OpenReview, selected?: string): Html {
  const about = 'tool' in subject ? html`<code>${exactly(subject.tool)}</code>` : words(head(request, ROW_CHARACTERS));
  return html`
    <a href="/reviews/${id}" data-row="review-${id}" aria-current="${String(id === selected)}">
      <span class="muted">${wasUnjudged(subject) ? 'Not judged' : TITLES[subject.kind]}${ago(createdAt)}</span>
      <span class="about">${about}</span>
      <span class="muted">${words(asker.person.name)}</span>
    </a>`;
}

/** `typed` is a decision that did not count, whose text must not be lost. */
function control({ id, item: { subject } }: Review, { action, label, style, asksFor }: Choice, typed?: Decision): Html {
  const key = html`<kbd aria-hidden="true">${KEYS[action]}</kbd>`;
  const form = (inside: Html): Html =>
    html`<form method="post" action="/reviews/${id}"><input type="hidden" name="action" value="${action}">${inside}</form>`;
  if (!asksFor) return form(html`<button class="${style}" data-key="${KEYS[action]}">${label}${key}</button>`);

  const isRetry = typed?.action === action;
  const text = isRetry ? typed.input : action === 'edit' && 'text' in subject ? subject.text : '';
  // A browser drops the first line break in a textarea.
  const field = html`
    <label>${asksFor}<textarea name="input" rows="6" dir="auto" required data-key="${KEYS[action]}">${'\n'}${text}</textarea></label>
    <button class="primary">Send<kbd aria-hidden="true">Ctrl Enter</kbd></button>`;
  return html`<details name="writing" ${isRetry ? 'open' : ''}><summary class="button">${label}${key}</summary>${form(field)}</details>`;
}

const section = ({ heading, text, central }: Section, isCall: boolean): Html =>
  html`<h3>${heading}</h3><div class="prose ${central ? 'central' : ''} ${central && isCall ? 'code' : ''}" dir="${central && isCall ? 'ltr' : 'auto'}">${text}</div>`;

/** How the answer under review differs from the attempt before it. */
function lastChange({ id, item: { subject } }: Review, entries: TimelineEntry[]): Html | '' {
  const opened = entries.findIndex(({ event }) => event.type === 'review_opened' && event.reviewId === id);
  const previous = entries
    .slice(0, opened)
    .flatMap(({ event }) => (event.type === 'candidate' ? [event] : []))
    .at(-2);
  if (!previous || !('text' in subject)) return '';
  return html`<h3>Changes from attempt ${previous.attempt}</h3>${difference(previous.text, subject.text)}`;
}

export function reviewView(review: Review, entries: TimelineEntry[], typed?: Decision): Html {
  const { id, sessionId, turnId, item, decision, expiresAt } = review;
  const { subject } = item;
  const { title, origin, sections } = dossierOf(item);
  const files = ('files' in subject ? subject.files : []).map(
    (file) => html`<p><a href="/reviews/${id}/files/${file.id}">Download ${words(file.name)}</a></p>`,
  );
  const expiry = !decision && expiresAt && subject.kind !== 'effect' ? ` · expires ${utc(expiresAt)}` : '';
  const ruling =
    decision &&
    html`<p class="banner">${words(describeDecision(decision, subject.kind))}</p>${decision.input ? prose(decision.input) : ''}`;
  return html`
    <article class="card review" id="review-${id}" data-live>
      <header><h2>${title}</h2>${item.personal ? badge('warn', 'personal data') : ''}<a href="/sessions/${sessionId}#turn-${turnId}">Whole record</a></header>
      <p class="muted">${origin}${expiry}</p>
      ${sections.map((each) => section(each, 'tool' in subject))}${files}${lastChange(review, entries)}
      ${decision && typed?.input ? html`<h3>Your text, which was not sent</h3>${prose(typed.input)}` : ''}
      ${ruling ?? html`<div class="choices">${choicesFor(subject).map((choice) => control(review, choice, typed))}</div>`}
    </article>`;
}
