import type { Asker } from '../core/address.js';
import { principalKeyOf } from '../core/principal.js';
import type { Waiting } from '../core/waiting.js';
import type { Decision } from '../store/records.js';
import { findReview, type Review, recordDecision } from '../store/reviews.js';
import type { Store } from '../store/store.js';
import { deliveryOf } from '../store/turns.js';
import { choicesFor, describeDecision } from './actions.js';
import { decidedCardParts } from './decided-card.js';

export const MAX_INPUT_CHARACTERS = 100_000;

/** `say` is for the one who decided, whether or not their decision counted. */
export interface Ruled {
  counted: boolean;
  say: string;
}

function problemWith({ item: { subject }, expiresAt }: Review, { action, input }: Decision): string | undefined {
  if (action === 'expire' || action === 'withdraw') return undefined;
  const choices = choicesFor(subject);
  const choice = choices.find((each) => each.action === action);
  if (!choice) return `That does not apply to this item. It takes: ${choices.map(({ label }) => label).join(', ')}.`;
  if (choice.asksFor && !input?.trim()) return `${choice.label} needs a text, so nothing was decided.`;
  if (input && input.length > MAX_INPUT_CHARACTERS) return `The text is over ${MAX_INPUT_CHARACTERS} characters.`;
  if (subject.kind !== 'effect' && expiresAt && expiresAt <= new Date()) return 'Too late: this item has expired.';
  return undefined;
}

/** The one way to decide a review. It makes the session due: the caller wakes it. */
export async function decide(store: Store, review: Review, decision: Decision): Promise<Ruled> {
  const { kind } = review.item.subject;
  if (!review.decision) {
    const problem = problemWith(review, decision);
    if (problem) return { counted: false, say: problem };
    const counted = await recordDecision(store, review, decision, await decidedCardParts(store, review, decision));
    if (counted) return { counted, say: `${describeDecision(decision, kind)}.` };
  }
  const first = (await findReview(store, review.id))?.decision;
  const said = first ? ` ${describeDecision(first, kind, await deliveryOf(store, review.turnId))}.` : '';
  return { counted: false, say: `Already decided.${said}` };
}

/** Takes back the card of a turn that is being stopped. An uncertain effect stays: no asker can settle that. */
export async function withdraw(store: Store, waiting: Waiting | undefined, by?: Asker): Promise<void> {
  const isWithdrawn = waiting?.for === 'approval' || waiting?.for === 'release';
  const review = isWithdrawn ? await findReview(store, waiting.reviewId) : undefined;
  if (!review) return;
  await decide(store, review, { action: 'withdraw', by: by && { id: principalKeyOf(by), name: by.person.name } });
}
