import type { Press, PressReply } from '../channels/channel.js';
import { withoutMarks } from '../channels/markdown/citations.js';
import type { Person } from '../core/address.js';
import { principalKeyOf } from '../core/principal.js';
import type { Ruled } from '../review/decide.js';
import { describeAudience, keepAudienceOf, keepOffer } from '../review/keep-offer.js';
import { NOT_A_REVIEWER, viewerOf } from '../review/press.js';
import { covers, coversAgent, signatureOf } from '../review/viewer.js';
import type { Viewer } from '../store/console/access.js';
import { findReview, type Review } from '../store/reviews.js';
import type { Services } from '../turns/services.js';
import { answerProblem, findAnswer, keepAnswer, type VerifiedAnswer } from './verified.js';

type Keeper = Pick<Services, 'config' | 'store' | 'redact'>;

export const NOT_KEEPABLE =
  'This cannot be kept. Only an answer that a reviewer has written or released can, if its agent has sources and it rests on no personal data.';

/** The text that was sent. Its marks would mean other passages in another conversation. */
export function sentText({ item: { subject }, decision }: Review): string {
  if (subject.kind !== 'answer') return decision?.input ?? '';
  return withoutMarks(decision?.action === 'edit' ? (decision.input ?? '') : subject.text, subject.citations ?? []);
}

const alreadyKept = ({ by }: VerifiedAnswer): string =>
  `Already kept by ${by.name}. The console can edit or retire it.`;

/**
 * Whether someone may edit or retire a verified answer. It belongs to the desk of the review that it was kept from. Once
 * that review has been deleted, it could be from any desk of its agent.
 */
export async function mayChange(
  { config, store }: Pick<Services, 'config' | 'store'>,
  viewer: Viewer,
  { id, agent }: VerifiedAnswer,
): Promise<boolean> {
  const review = await findReview(store, id);
  return review ? covers(config, viewer, review.item.asker) : coversAgent(config, viewer, agent);
}

/** Keeps the answer that a review released, under the review's id. `question` is how others would ask for it. */
export async function keepReview(
  { config, store, redact }: Keeper,
  review: Review,
  question: string,
  by: Person,
): Promise<Ruled> {
  const { id, sessionId, item, decision } = review;
  const audience = keepOffer(item, decision) && item.keepFor && keepAudienceOf(config, item.keepFor.agent);
  if (!audience) return { counted: false, say: NOT_KEEPABLE };
  const kept = await findAnswer(store, id);
  if (kept) return { counted: false, say: alreadyKept(kept) };

  const wording = { question: redact(question), answer: redact(sentText(review)) };
  const problem = answerProblem(wording);
  if (problem) return { counted: false, say: problem };
  await keepAnswer(store, {
    id,
    agent: audience.agent,
    sessionId,
    askedBy: principalKeyOf(item.asker),
    by,
    ...wording,
  });
  return { counted: true, say: `Kept as a verified answer, for ${describeAudience(audience)}.` };
}

/** The card has said who could then see it. The press opens a form with the question, and only its submission keeps anything. */
export async function answerKeepPress(services: Services, press: Press, id: string): Promise<PressReply> {
  const review = /^[0-9a-f]+$/.test(id) ? await findReview(services.store, id) : undefined;
  if (!review) return { say: NOT_KEEPABLE };
  const viewer = viewerOf(press);
  if (!covers(services.config, viewer, review.item.asker)) return NOT_A_REVIEWER;
  if (press.input !== undefined)
    return { say: (await keepReview(services, review, press.input, signatureOf(viewer))).say };
  if (!keepOffer(review.item, review.decision)) return { say: NOT_KEEPABLE };
  const kept = await findAnswer(services.store, id);
  if (kept) return { say: alreadyKept(kept) };
  return {
    form: { title: 'Keep this answer', label: 'The question, as others will see it', initial: review.item.request },
  };
}
