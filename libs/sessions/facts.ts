import { principalKey } from '../core/principal.js';
import { holdsUpAsker } from '../core/trigger.js';
import type { Waiting } from '../core/waiting.js';
import { reviewIdOf } from '../core/waiting.js';
import type { Review } from '../store/reviews.js';
import { listReviews } from '../store/reviews.js';
import type { Draft } from '../turns/draft.js';
import type { LeasedSession } from './lease.js';
import type { Facts, Phase, TurnFacts } from './next-action.js';

/** The reviews that a session's turns wait for, by id. One that has been erased or cannot be read is missing. */
export type Reviews = ReadonlyMap<string, Review>;

export async function readReviews({ store, draft }: LeasedSession): Promise<Reviews> {
  const ids = draft.state.turns.flatMap(({ progress }) => reviewIdOf(progress.waiting) ?? []);
  const reviews = ids.length > 0 ? await listReviews(store, { ids }) : [];
  return new Map(reviews.map((review) => [review.id, review]));
}

function phaseOf(waiting: Waiting | undefined, reviews: Reviews, isNewWait: boolean): Phase {
  if (!waiting) return { phase: 'running' };
  // Only the call that has to wait can tell whether it still has to, so it is made again at each wake-up.
  if (!('reviewId' in waiting)) return { phase: 'waiting', waiting, isOver: !isNewWait };
  const { reviewId } = waiting;
  const review = reviews.get(reviewId);
  // One person can have several held turns, and only the one whose review was not there to be read is new.
  const isNew = isNewWait && !(waiting.for === 'release' && review);
  const isOver = !isNew && (!review?.expiresAt || review.decision !== undefined);
  if (waiting.for !== 'release') return { phase: 'waiting', waiting, isOver };
  const subject = review?.item.subject;
  const decision = isOver ? (review?.decision ?? { action: 'expire' }) : undefined;
  return { phase: 'held', reviewId, answer: subject?.kind === 'answer' ? subject : undefined, decision };
}

/** The turns and the inbox of a draft, as `nextAction` reads them. The wait of `justRanFor` has only now begun. */
export function factsOf(
  session: LeasedSession,
  draft: Draft,
  reviews: Reviews,
  justRanFor?: string,
): Pick<Facts, 'turns' | 'inbox'> {
  const turns = draft.state.turns.map(({ opening, progress }): TurnFacts => {
    const principal = principalKey(opening.principal);
    const phase = phaseOf(progress.waiting, reviews, principal === justRanFor);
    return { id: opening.id, principal, holdsUpAsker: holdsUpAsker(opening), ...phase };
  });
  return { turns, inbox: session.inbox(draft) };
}
