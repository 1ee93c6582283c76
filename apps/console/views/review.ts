import { html } from 'hono/html';
import type { Quote } from '../../../libs/core/content.js';
import { head } from '../../../libs/core/text.js';
import { wasUnjudged } from '../../../libs/review/actions.js';
import { dossierOf, exactly, meanwhileSection, type Section, titleOf, toolsOf } from '../../../libs/review/dossier.js';
import type { OpenReview } from '../../../libs/store/console/open-reviews.js';
import type { Decision, ReviewSubject, TimelineEntry } from '../../../libs/store/records.js';
import type { Review } from '../../../libs/store/reviews.js';
import { answerView } from './answer.js';
import { choicesView, type ShownReview } from './choices.js';
import { difference } from './difference.js';
import { ago, badge, type Html, prose, utc, words } from './format.js';
import { turnPath } from './paging.js';
import { sourcesView } from './sources.js';

const ROW_CHARACTERS = 140;

export function reviewRow({ id, createdAt, item: { asker, request, subject } }: OpenReview, selected?: string): Html {
  const about =
    'tool' in subject ? html`<code>${exactly(toolsOf(subject))}</code>` : words(head(request, ROW_CHARACTERS));
  return html`
    <a href="/reviews/${id}" data-row aria-current="${String(id === selected)}">
      <span class="muted">${wasUnjudged(subject) ? 'Not judged' : titleOf(subject)}${ago(createdAt)}</span>
      <span class="about">${about}</span>
      <span class="muted">${words(asker.person.name)}</span>
    </a>`;
}

const threadView = (thread: Quote[]): Html =>
  html`<ol class="thread">${thread.map(({ author, text }) => html`<li><b>${words(author)}</b>${prose(text)}</li>`)}</ol>`;

function section({ heading, text, central, part }: Section, subject: ReviewSubject): Html | '' {
  const title = html`<h3>${heading}</h3>`;
  if (part === 'thread' && 'thread' in subject) return html`${title}${threadView(subject.thread)}`;
  if (part === 'sources' && 'citations' in subject) return html`${title}${sourcesView(subject.citations ?? [])}`;
  if (part === 'passages') return '';
  if (!central) return html`${title}<div class="prose" dir="auto">${text}</div>`;
  if ('text' in subject) return html`${title}${answerView(subject.text)}`;
  return html`${title}<div class="prose central code" dir="ltr">${text}</div>`;
}

/** It is updated while a tool request is shown. */
export function meanwhileView({ id, item: { subject, meanwhile } }: Review): Html | '' {
  if (subject.kind !== 'tool') return '';
  return html`<div id="meanwhile-${id}" aria-live="polite" data-live>${meanwhile && section(meanwhileSection(meanwhile), subject)}</div>`;
}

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

export function reviewView(review: ShownReview, entries: TimelineEntry[], refused?: Decision): Html {
  const { id, sessionId, turnId, item, decision, expiresAt } = review;
  const { subject } = item;
  const { title, origin, sections } = dossierOf(item);
  const files = ('files' in subject ? subject.files : []).map(
    (file) => html`<p><a href="/reviews/${id}/files/${file.id}" download>Download ${words(file.name)}</a></p>`,
  );
  const expiry = !decision && expiresAt && subject.kind !== 'effect' ? ` · expires ${utc(expiresAt)}` : '';
  return html`
    <article class="card review" id="review-${id}">
      <header><h2>${title}</h2>${item.personal ? badge('warn', 'personal data') : ''}<a href="${turnPath({ sessionId, id: turnId })}">Whole record</a></header>
      <p class="muted">${origin}${expiry}</p>
      ${sections.map((each) => section(each, subject))}${files}${lastChange(review, entries)}${meanwhileView(review)}
      ${choicesView(review, refused)}
    </article>`;
}
