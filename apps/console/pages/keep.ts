import { html } from 'hono/html';
import { z } from 'zod';
import { keepReview, NOT_KEEPABLE, sentText } from '../../../libs/knowledge/keep.js';
import { findAnswer, type VerifiedAnswer } from '../../../libs/knowledge/verified.js';
import { keepAudienceOf, keepOffer } from '../../../libs/review/keep-offer.js';
import { signatureOf } from '../../../libs/review/viewer.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import type { Review } from '../../../libs/store/reviews.js';
import { answerView } from '../views/answer.js';
import { type DraftName, draftField, lateBox, sendRow, sentAs } from '../views/draft.js';
import { type Html, prose, refusal, words } from '../views/format.js';
import { page } from '../views/layout.js';
import { parsed, typedText, type Visit } from '../views/visit.js';

const formSchema = z.object({ input: typedText });

const draftOf = ({ id }: Review): DraftName => ({ id, action: 'keep', path: `/reviews/${id}/keep` });

function formView(review: Review, offer: string, returned?: string): Html {
  const draft = draftOf(review);
  const label = 'The question, as others will see it. Take out names and details.';
  const field = draftField({ draft, name: 'input', label, rows: 3, key: 'e', initial: review.item.request, returned });
  return html`
    <p class="banner warn">${offer}</p>
    <h3>Answer</h3>${answerView(sentText(review))}
    <div class="choices">
      <details class="lone" open><summary>Question</summary><form method="post" action="${draft.path}">${field}${sendRow('Keep')}</form></details>
    </div>`;
}

const keptView = (review: Review, { id, by, question, answer }: VerifiedAnswer): Html => html`
  <p class="banner good" ${sentAs(draftOf(review), question)}>Kept, and verified by ${words(by.name)}. <a href="/verified/${id}">Edit or retire it</a></p>
  <h3>Question</h3>${prose(question)}<h3>Answer</h3>${answerView(answer)}`;

/** Says who could see a released answer, by today's config, above the form that keeps it. */
export async function keepPage(
  { config, store }: Runtime,
  c: Visit,
  review: Review,
  refused?: { say: string; question: string },
): Promise<Response> {
  const { id, item, decision } = review;
  const kept = await findAnswer(store, id);
  const keepFor = item.keepFor && keepAudienceOf(config, item.keepFor.agent);
  const offer = keepOffer({ ...item, keepFor }, decision);
  const late = html`<div class="choices decided">${lateBox(draftOf(review), 'Keep', refused?.question)}</div>`;
  const inside = kept
    ? html`${keptView(review, kept)}${late}`
    : offer
      ? formView(review, offer, refused?.question)
      : html`<p class="banner">${NOT_KEEPABLE}</p>${late}`;
  const body = html`
    <header><h1>Keep an answer</h1><a href="/reviews/${id}">Its review</a><a href="/reviews">Open reviews</a></header>
    ${refusal(kept || offer ? refused?.say : undefined)}
    <article class="card review alone">
      <header><h2>${kept ? 'Verified answer' : 'Not kept yet'}</h2></header>${inside}
    </article>`;
  return page(c, 'Keep an answer', body, refused ? 409 : 200);
}

export async function keep(runtime: Runtime, c: Visit, review: Review): Promise<Response> {
  const { input: question } = parsed(formSchema, await c.req.parseBody());
  const { counted, say } = await keepReview(runtime, review, question, signatureOf(c.var.viewer));
  return counted ? c.redirect(draftOf(review).path, 303) : keepPage(runtime, c, review, { say, question });
}
