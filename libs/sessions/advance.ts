import { partsFor } from '../channels/parts.js';
import { derivedId } from '../core/ids.js';
import { LeaseLost } from '../core/lease.js';
import type { InboxRow } from '../store/inbox.js';
import type { HeldAnswer } from '../store/records.js';
import { findReview, type Review } from '../store/reviews.js';
import { Interrupted } from '../store/sessions.js';
import { type Claim, claim as claimOf, type Draft, type Ending, type Runtime } from './claim.js';
import { confess } from './damage.js';
import { deliver, reject, stop } from './endings.js';
import { interrupt, interrupts } from './interrupt.js';
import { EXPIRED, MEANWHILE, REJECTED } from './notices.js';
import { nextRows, openTurn } from './opening.js';

/** Where a turn takes up its work. */
export type Start =
  | { from: 'inbox'; rows: InboxRow[] }
  | { from: 'checkpoint' }
  | { from: 'revision'; held: HeldAnswer; instruction: string }
  | { from: 'judgment'; held: HeldAnswer };

export type TurnRunner = (claim: Claim, start: Start) => Promise<Ending>;

/** The process is shutting down. Another takes the turn up from its last checkpoint. */
export class HandedOver extends Error {
  override readonly name = 'HandedOver';
}

/** A turn that has taken this many workers down, or failed on them, is not tried again. */
const MAX_CLAIMS = 5;

const nothing: Ending = () => {};

/**
 * Moves a session on by one step: a turn, a decision or a /stop. Without `runTurn`, as on a gateway, it does only what
 * needs no model. It never rejects: whatever fails, the session stays due and is claimed again.
 */
export async function advance(
  runtime: Runtime,
  sessionId: string,
  halt: AbortSignal,
  runTurn?: TurnRunner,
): Promise<void> {
  let claim: Claim | undefined;
  try {
    claim = await claimOf(runtime, sessionId, halt);
    if (claim && (await run(claim, runTurn))) await runtime.queue.wake(sessionId);
  } catch (err) {
    const handedOver = err instanceof HandedOver;
    const expected = handedOver || err instanceof LeaseLost;
    runtime.log[expected ? 'info' : 'error']({ err, sessionId }, 'A turn was cut off. It goes on from its checkpoint.');
    await claim?.abandon({ handedOver });
    if (handedOver) await runtime.queue.wake(sessionId);
  }
}

async function run(claim: Claim, runTurn?: TurnRunner): Promise<boolean> {
  const hasWork = ({ state, taken }: Draft): boolean =>
    !state.turn &&
    nextRows(
      claim.config,
      claim.waiting().filter(({ seq }) => seq > taken),
    ).length > 0;

  try {
    if (!claim.waiting().some(interrupts)) {
      const next = await nextStep(claim);
      if (typeof next === 'function') return await claim.release(next, hasWork);
      if (!runTurn) return await claim.release(nothing, () => true);
      return await claim.release(
        await (claim.claims > MAX_CLAIMS ? giveUp(claim, next) : runTurn(claim, next)),
        hasWork,
      );
    }
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
    await claim.rereadInbox();
    // The signal was for a /stop that an earlier run has applied.
    if (!claim.waiting().some(interrupts)) return claim.abandon().then(() => true);
  }

  for (;;) {
    try {
      return await claim.release(interrupt(claim), hasWork);
    } catch (error) {
      if (!(error instanceof Interrupted)) throw error;
      await claim.rereadInbox();
    }
  }
}

async function nextStep(claim: Claim): Promise<Ending | Start> {
  if (claim.damaged) return confess(claim);
  const { turn } = claim.draft.state;
  if (!turn) {
    const rows = nextRows(claim.config, claim.waiting());
    return rows.length > 0 ? { from: 'inbox', rows } : nothing;
  }
  if (claim.claims > MAX_CLAIMS) return giveUp(claim, { from: 'checkpoint' });
  const { awaiting } = turn.progress;
  const review = awaiting?.for === 'review' ? await findReview(claim.store, awaiting.id) : undefined;
  return review ? afterReview(claim, review) : { from: 'checkpoint' };
}

function afterReview(claim: Claim, { id, item: { subject }, decision, expiresAt }: Review): Ending | Start {
  if (!decision && expiresAt) return stillWaiting(claim, id);
  if (subject.kind !== 'answer') return { from: 'checkpoint' };
  const { text, files, cutShort } = subject;
  switch (decision?.action) {
    case 'approve':
      return deliver(claim, { by: 'release', text, files, cutShort });
    case 'edit':
      return deliver(claim, { by: 'edit', text: claim.redact(decision.input ?? ''), files });
    case 'revise':
      return { from: 'revision', held: subject, instruction: claim.redact(decision.input ?? '') };
    case 'rejudge':
      return { from: 'judgment', held: subject };
    default:
      return reject(decision?.action === 'expire' ? EXPIRED : REJECTED);
  }
}

const stillWaiting =
  (claim: Claim, reviewId: string): Ending =>
  (draft) => {
    const row = claim.waiting().find(({ kind, body }) => kind === 'message' && !body.entry);
    if (row) draft.parts.push(...partsFor(row.body.asker.address, MEANWHILE, derivedId(reviewId, 'meanwhile')));
  };

function giveUp(claim: Claim, start: Start): Ending {
  claim.log.error(`A turn was begun ${MAX_CLAIMS} times without progress, and ends as internal_error.`);
  if (start.from === 'inbox') openTurn(claim, start.rows);
  return stop(claim, 'internal_error');
}
