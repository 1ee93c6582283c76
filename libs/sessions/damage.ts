import { partsFor } from '../channels/parts.js';
import { derivedId } from '../core/ids.js';
import { decide } from '../review/decide.js';
import { draftReview } from '../review/open.js';
import { lastTakenMessage } from '../store/inbox.js';
import { preparedCalls } from '../store/receipts.js';
import { listReviews } from '../store/reviews.js';
import { effectReviewId } from '../tools/executor.js';
import type { Claim, Ending } from './claim.js';
import { audienceOf } from './endings.js';
import { HISTORY_LOST } from './notices.js';
import { NO_SPEND } from './spending/budget.js';

/**
 * For a chain that cannot be restored. Whatever turn was open is lost with it, so its asker is told, its card is taken
 * back, and an effect that it had begun goes to the desk. Messages that are still waiting are answered as usual.
 */
export const confess =
  (claim: Claim): Ending =>
  async (draft) => {
    const { store, sessionId, epoch } = claim;
    const last = await lastTakenMessage(store, sessionId, draft.taken);
    if (!last) return;
    const { asker, entry = { mode: 'DAEMON' } } = last;
    const turnId = derivedId(sessionId, 'damaged', epoch);
    const outcome = { kind: 'stopped', reason: 'internal_error' } as const;
    draft.entries.push({ turnId, at: new Date(), event: { type: 'outcome', outcome, spent: NO_SPEND } });
    draft.parts.push(...partsFor(audienceOf({ asker, entry }), HISTORY_LOST, turnId, turnId));
    draft.wakes = entry.parent?.sessionId;

    for (const review of await listReviews(store, { decided: false, sessionId })) {
      const { kind } = review.item.subject;
      if (kind === 'answer' || kind === 'tool') await decide(store, review, { action: 'withdraw' });
    }
    for (const call of await preparedCalls(store, { id: sessionId })) {
      const subject = { kind: 'effect' as const, ...call };
      // Whether the session held personal data is lost too, so the card shows nothing.
      const question = {
        id: effectReviewId(call.operationId),
        sessionId,
        turnId,
        asker,
        request: '',
        subject,
        personal: true,
      };
      const { review, parts } = await draftReview(claim, question);
      draft.reviews.push(review);
      draft.parts.push(...parts);
    }
  };
