import { doc, paragraph } from '../channels/markdown/build.js';
import { partsFor } from '../channels/parts.js';
import { derivedId } from '../core/ids.js';
import type { Log } from '../core/log.js';
import type { NewPart } from '../store/records.js';
import {
  findReview,
  overdueReviewIds,
  putOffSweep,
  type Review,
  recordOverdue,
  recordReminder,
} from '../store/reviews.js';
import type { Store } from '../store/store.js';
import { consoleLine } from './card.js';
import { closeReview } from './decide.js';
import { dossierOf } from './dossier.js';
import { outageCard } from './outage.js';

const PER_SWEEP = 100;
const RETRY_AFTER_MS = 3_600_000;

export function reminderParts({ id, turnId, item, expiresAt }: Review, consoleUrl?: string): NewPart[] {
  if (!item.cardAt || !expiresAt) return [];
  const minute = expiresAt.toISOString().slice(0, 16);
  if (item.folded) return [outageCard(item.cardAt, `reminder ${minute.slice(0, 13)}`, consoleUrl)];
  const { title, origin } = dossierOf(item);
  const then = item.subject.kind === 'effect' ? 'The turn stops waiting' : 'It expires';
  const text = `Reminder: review ${id} is still open. ${then} at ${minute.replace('T', ' ')} UTC.\n${title}\n${origin}`;
  const message = doc(paragraph(text, ...consoleLine(consoleUrl, `/reviews/${id}`)));
  return partsFor(item.cardAt, message, derivedId(id, 'reminder'), turnId);
}

/** Sends a review's reminder, or applies its expiry. Gives whether its session is now due. */
async function sweepReview(store: Store, review: Review, consoleUrl?: string): Promise<boolean> {
  if (review.remindAt) {
    const isInTime = review.expiresAt && review.expiresAt > new Date();
    await recordReminder(store, review, isInTime ? reminderParts(review, consoleUrl) : []);
    return false;
  }
  if (review.item.subject.kind === 'effect') await recordOverdue(store, review);
  else await closeReview(store, review, { action: 'expire' });
  return true;
}

/**
 * Sends the reminders and applies the expiries that have come. Gives the sessions that are due because of it. A review
 * that cannot be dealt with is put off, so that it holds up no other.
 */
export async function sweepReviews(store: Store, log: Log, consoleUrl?: string): Promise<string[]> {
  const due: string[] = [];
  for (const id of await overdueReviewIds(store, PER_SWEEP)) {
    try {
      const review = await findReview(store, id);
      if (review && (await sweepReview(store, review, consoleUrl))) due.push(review.sessionId);
    } catch (err) {
      log.error({ err, reviewId: id }, 'The reminder or expiry of a review failed. It is tried again in an hour.');
      await putOffSweep(store, id, RETRY_AFTER_MS);
    }
  }
  return due;
}
