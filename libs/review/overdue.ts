import { partsFor } from '../channels/parts.js';
import { derivedId } from '../core/ids.js';
import type { NewPart } from '../store/records.js';
import { overdueReviews, type Review, recordOverdue, recordReminder } from '../store/reviews.js';
import type { Store } from '../store/store.js';
import { decide } from './decide.js';
import { dossierOf } from './dossier.js';
import { outageCard } from './outage.js';

const PER_SWEEP = 100;

function reminder({ id, turnId, item, expiresAt }: Review): NewPart[] {
  if (!item.cardAt || !expiresAt) return [];
  const minute = expiresAt.toISOString().slice(0, 16);
  if (item.folded) return [outageCard(item.cardAt, `reminder ${minute.slice(0, 13)}`)];
  const { title, origin } = dossierOf(item);
  const then = item.subject.kind === 'effect' ? 'The turn stops waiting' : 'It expires';
  const text = `Reminder: review ${id} is still open. ${then} at ${minute.replace('T', ' ')} UTC.\n${title}\n${origin}`;
  return partsFor(item.cardAt, text, derivedId(id, 'reminder'), turnId);
}

/** Sends the reminders and applies the expiries that have come. Gives the sessions that are due because of it. */
export async function sweepReviews(store: Store): Promise<string[]> {
  const due: string[] = [];
  for (const review of await overdueReviews(store, PER_SWEEP)) {
    if (review.remindAt) {
      await recordReminder(store, review, review.expiresAt && review.expiresAt > new Date() ? reminder(review) : []);
      continue;
    }
    if (review.item.subject.kind === 'effect') await recordOverdue(store, review);
    else await decide(store, review, { action: 'expire' });
    due.push(review.sessionId);
  }
  return due;
}
