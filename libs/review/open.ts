import { deskOf } from '../config/bindings.js';
import type { Config } from '../config/config.js';
import type { NewPart, ReviewItem } from '../store/records.js';
import type { NewReview } from '../store/reviews.js';
import type { Store } from '../store/store.js';
import { isForLabel, wasUnjudged } from './actions.js';
import { cardParts } from './card.js';
import { keepAudienceOf } from './keep-offer.js';
import { sharedCard } from './outage.js';

const REMIND_AT_SHARE = 0.75;

export interface ReviewRequest
  extends Pick<ReviewItem, 'asker' | 'request' | 'subject' | 'personal' | 'quiet' | 'boundAgent'> {
  id: string;
  sessionId: string;
  turnId: string;
  agent: string;
  /** It is shown in the console alone, as if there were no desk. */
  hasNoCard?: boolean;
}

/** A review and its card, for the caller to commit together with the checkpoint that waits for it. */
export async function draftReview(
  { config, store }: { config: Config; store: Store },
  { id, sessionId, turnId, agent, hasNoCard, ...asked }: ReviewRequest,
): Promise<{ review: NewReview; parts: NewPart[] }> {
  const cardAt = hasNoCard ? undefined : deskOf(config, asked.asker)?.chat;
  const shared = cardAt && wasUnjudged(asked.subject) ? await sharedCard(store, cardAt, config.console.url) : undefined;
  const { kind } = asked.subject;
  const mayBeKept = (kind === 'answer' || kind === 'question') && !asked.personal;
  const keepFor = mayBeKept ? keepAudienceOf(config, agent) : undefined;
  const item: ReviewItem = { ...asked, cardAt, folded: shared && true, keepFor };
  const after = (share: number): Date => new Date(Date.now() + config.review.expireAfterMs * share);
  const remindAt = cardAt && !isForLabel(kind) ? after(REMIND_AT_SHARE) : undefined;
  return {
    review: { id, turnId, item, remindAt, expiresAt: after(1) },
    parts: shared ? [shared] : cardParts({ id, sessionId, turnId, item }, config),
  };
}
