import { agentOf, isUndecided, maySelfApprove } from '../config/bindings.js';
import type { Config } from '../config/config.js';
import type { Asker } from '../core/address.js';
import { principalKeyOf } from '../core/principal.js';
import type { Waiting } from '../core/waiting.js';
import type { Decision, PersonAction, ReviewItem } from '../store/records.js';
import { findReview, type Review, recordDecision } from '../store/reviews.js';
import type { Store } from '../store/store.js';
import { deliveryOf } from '../store/turns.js';
import { callsOf } from '../tools/approval.js';
import { allowsCalls, choicesFor, describeDecision, releasesAnswer } from './actions.js';
import { decidedCardParts } from './decided-card.js';
import { howToPick, readPick } from './pick.js';

export const MAX_INPUT_CHARACTERS = 100_000;
/** The model is given a reason once for each call that it denies. */
const MAX_REASON_CHARACTERS = 2000;

/** `say` is for the one who decided, whether or not their decision counted. */
export interface Ruled {
  counted: boolean;
  say: string;
}

/** A decision as a person gives it. */
export interface Given extends Pick<Decision, 'input'> {
  action: PersonAction;
  by: NonNullable<Decision['by']>;
}

/** Says why this person may not decide so, if they asked for the item themselves and its desk wants a second person. */
export function ownItemProblem(
  config: Config,
  { asker, subject }: ReviewItem,
  { action, by }: Given,
  tiedTo?: string,
): string | undefined {
  if (![by.id, tiedTo].includes(principalKeyOf(asker)) || maySelfApprove(config, asker)) return undefined;
  const why = 'You asked for this, and review.selfApprove is false, so another reviewer has to';
  if (allowsCalls(action)) return `${why} allow it. You can still deny it.`;
  if (action === 'answer') return `${why} answer it. You can still close it.`;
  return releasesAnswer({ action }, subject.kind) ? `${why} release it. You can still reject it.` : undefined;
}

/** An answer holds what its agent has read, so it is not for someone who has lost that agent since. */
export function accessProblem(
  config: Config,
  { asker, boundAgent }: ReviewItem,
  { action }: Given,
): string | undefined {
  if (boundAgent === undefined || action === 'reject' || agentOf(config, asker) === boundAgent) return undefined;
  return isUndecided(config, asker)
    ? "The asker's access can't be checked just now, so nothing was decided. Try again in a few minutes."
    : 'The asker no longer has the agent that wrote this answer, so it cannot be sent. You can still reject it.';
}

function problemWith({ item: { subject }, expiresAt }: Review, { action, input }: Given): string | undefined {
  const choices = choicesFor(subject);
  const choice = choices.find((each) => each.action === action);
  if (!choice) return `That does not apply to this item. It takes: ${choices.map(({ label }) => label).join(', ')}.`;
  if (choice.asksFor && !input?.trim()) return `${choice.label} needs a text, so nothing was decided.`;
  const limit = subject.kind === 'tool' ? MAX_REASON_CHARACTERS : MAX_INPUT_CHARACTERS;
  if (input && input.length > limit) return `The text is over ${limit} characters, so nothing was decided.`;
  if (subject.kind !== 'effect' && expiresAt && expiresAt <= new Date()) return 'Too late: this item has expired.';
  return undefined;
}

/** Reads what a reviewer has written about calls. A string says why it cannot be read. */
function decisionFrom(given: Given, { subject }: ReviewItem): Decision | string {
  const { action, input = '' } = given;
  if (action === 'deny') return { ...given, reason: input.trim() || undefined };
  if (action !== 'pick' || subject.kind !== 'tool') return given;
  const { length } = callsOf(subject);
  const pick = readPick(input, length);
  return pick ? { ...given, ...pick } : howToPick(length);
}

const record = async (store: Store, review: Review, decision: Decision): Promise<boolean> =>
  recordDecision(store, review, decision, await decidedCardParts(store, review, decision));

/**
 * The one way for a person to decide a review. It makes the session due: the caller wakes it. `tiedTo` is the chat
 * account of someone who decides under their company identity.
 */
export async function decide(
  { config, store }: { config: Config; store: Store },
  review: Review,
  given: Given,
  tiedTo?: string,
): Promise<Ruled> {
  const { item } = review;
  const { kind } = item.subject;
  if (!review.decision) {
    const decision =
      ownItemProblem(config, item, given, tiedTo) ??
      problemWith(review, given) ??
      accessProblem(config, item, given) ??
      decisionFrom(given, item);
    if (typeof decision === 'string') return { counted: false, say: decision };
    if (await record(store, review, decision)) return { counted: true, say: `${describeDecision(decision, kind)}.` };
  }
  const first = (await findReview(store, review.id))?.decision;
  const said = first ? ` ${describeDecision(first, kind, await deliveryOf(store, review.turnId))}.` : '';
  return { counted: false, say: `Already decided.${said}` };
}

/** Ends a review that nobody is going to decide, unless someone has. It makes the session due. */
export async function closeReview(
  store: Store,
  review: Review,
  how: Decision & { action: 'expire' | 'withdraw' },
): Promise<void> {
  if (!review.decision) await record(store, review, how);
}

/** Takes back the card of a turn that is being stopped. An uncertain effect stays: no asker can settle that. */
export async function withdraw(store: Store, waiting: Waiting | undefined, by?: Asker): Promise<void> {
  const isWithdrawn = waiting?.for === 'approval' || waiting?.for === 'release';
  const review = isWithdrawn ? await findReview(store, waiting.reviewId) : undefined;
  if (!review) return;
  await closeReview(store, review, { action: 'withdraw', by: by && { id: principalKeyOf(by), name: by.person.name } });
}
