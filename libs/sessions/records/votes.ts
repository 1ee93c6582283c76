import { closeReview } from '../../review/decide.js';
import { describePerson } from '../../review/dossier.js';
import { complaintsBy, ERASED, eraseVotesOf, type PersonId, rewriteReview } from '../../store/personal-desk.js';
import { listReviews } from '../../store/reviews.js';
import type { Store } from '../../store/store.js';

/** Takes back a person's votes, and takes their name off the cards that those opened. */
export async function eraseVotes(store: Store, person: PersonId): Promise<void> {
  for (const review of await complaintsBy(store, person)) {
    const { subject } = review.item;
    if (subject.kind !== 'complaint') continue;
    const item = { ...review.item, subject: { ...subject, voter: ERASED } };
    await rewriteReview(store, { ...review, item }, describePerson(subject.voter), describePerson(ERASED));
  }
  for (const turnId of await eraseVotesOf(store, person))
    for (const review of await listReviews(store, { turnId, decided: false }))
      if (review.item.subject.kind === 'complaint') await closeReview(store, review, { action: 'withdraw' });
}
