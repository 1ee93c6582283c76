import type { Head } from '../agent/chain.js';
import { BrokenChain, ORIGIN, restore, seal } from '../agent/chain.js';
import { blankState, copyState } from '../agent/state.js';
import type { LeaseTerms, SessionLease } from '../core/lease.js';
import { holdLease, LeaseLost } from '../core/lease.js';
import type { Log } from '../core/log.js';
import { backoffMs, pause } from '../core/time.js';
import { isParked } from '../core/waiting.js';
import type { Activity, UnsavedCall } from '../store/records.js';
import type { SessionCommit, SessionSnapshot, Unsaved } from '../store/sessions.js';
import { claimSession, commitSession, excuseClaim, readSession, renewSession } from '../store/sessions.js';
import { isDatabaseFull, isDatabaseUnavailable } from '../store/unavailable.js';
import { type Claim, HandedOver } from '../turns/claim.js';
import type { Draft } from '../turns/draft.js';
import { nothingToWrite } from '../turns/draft.js';
import { chargeLostCalls, unsavedCallsOf } from '../turns/lost-calls.js';
import { turnRows } from '../turns/row.js';
import { viewInbox } from './inbox-view.js';
import type { Runtime } from './runtime.js';

/** A session whose lease this process holds. */
export interface LeasedSession extends Claim {
  /** How many times in a row it has been claimed without progress, this time included. */
  attempts: number;
  /** Its history could not be restored, and the draft starts from nothing. */
  damaged: boolean;
  /** Commits this draft and ends the lease. Gives whether the session is still due, as it is if there is `more`. */
  release(last: Draft, more: boolean): Promise<boolean>;
  /** Ends the lease after an error, and commits nothing. Gives whether the turn is blameless, and so may go on at once. */
  abandon(error: unknown): Promise<boolean>;
}

const LEASE: LeaseTerms = { ttlMs: 8000, renewEveryMs: 2000 };

/** Gives nothing if the chain is damaged. */
function restoreHead(known: Head, snapshot: SessionSnapshot, log: Log): Head | undefined {
  try {
    const head = restore(snapshot.head === 0 ? ORIGIN : known, snapshot.checkpoints);
    if (head.seq !== snapshot.head) throw new BrokenChain(`Checkpoint ${snapshot.head} is missing`);
    return head;
  } catch (err) {
    log.error({ err }, 'The checkpoint chain is damaged. It is kept as it is, and the session starts a new base.');
    return undefined;
  }
}

/** Only this process knows that it has not died, so it waits for the database in order to say so. */
async function excuse({ store }: Runtime, lease: SessionLease, unsaved: Unsaved, halt: AbortSignal): Promise<void> {
  for (let failures = 1; ; failures++) {
    try {
      return await excuseClaim(store, lease, unsaved);
    } catch (error) {
      if (halt.aborted || !isDatabaseUnavailable(error)) return;
      await pause(backoffMs(failures, 100, 1000), halt);
    }
  }
}

/** Claims a session and restores it. Gives nothing when it has no work, or another process is at it. */
export async function leaseSession(
  runtime: Runtime,
  sessionId: string,
  halt: AbortSignal,
  belowAttempts?: number,
): Promise<LeasedSession | undefined> {
  const { store, heads, signals } = runtime;
  const log = runtime.log.child({ sessionId });
  const askedAt = performance.now();
  const known = heads.get(sessionId) ?? ORIGIN;
  // Listening starts before the claim, so that no /stop falls between the two.
  let wasSignalled = false;
  let onSignal = (): void => {
    wasSignalled = true;
  };
  const unsubscribe = signals.on('interrupt', sessionId, () => onSignal());
  const terms = { ttlMs: LEASE.ttlMs, holder: signals.holder(), belowAttempts };
  const claimed = await claimSession(store, sessionId, terms, known).catch((error: unknown) => {
    unsubscribe();
    throw error;
  });
  if (!claimed) return void unsubscribe();
  const { lease, waitedMs, snapshot, fleet, lostCalls } = claimed;

  const restored = restoreHead(known, snapshot, log);
  let head = restored ?? { ...ORIGIN, seq: snapshot.head, state: blankState(-1) };
  const draft: Draft = {
    state: restored ? copyState(head.state) : blankState(),
    taken: new Set(),
    lostCalls,
    ...nothingToWrite(),
  };
  for (const turn of draft.state.turns) chargeLostCalls(draft, turn);
  const callsUnderWay = new Set<UnsavedCall>();
  const unsaved = (): Unsaved => ({ head: head.seq, calls: [...unsavedCallsOf(draft), ...callsUnderWay] });

  const abort = new AbortController();
  const inbox = viewInbox(snapshot, draft, { read: () => readSession(store, sessionId, head), abort });
  // The abort reports it. If the read fails, the next renewal tries again.
  const checkSoon = (): void => void inbox.reread().catch(() => {});

  let activity: Activity | undefined;
  async function renew(): Promise<boolean> {
    const renewed = await renewSession(store, lease, LEASE.ttlMs, { activity, unsaved: unsaved() });
    if (renewed && inbox.isBehind(renewed.interrupt)) checkSoon();
    return renewed !== undefined;
  }

  const held = holdLease(LEASE, askedAt, renew);
  const onHalt = (): void => abort.abort(halt.reason);
  held.signal.addEventListener('abort', () => abort.abort(held.signal.reason));
  halt.addEventListener('abort', onHalt);
  onSignal = checkSoon;
  if (wasSignalled) checkSoon();
  const telemetry = runtime.telemetry.run(sessionId, waitedMs);
  let hasEnded = false;

  function end(): void {
    hasEnded = true;
    telemetry.end?.();
    held.stop();
    unsubscribe();
    halt.removeEventListener('abort', onHalt);
  }

  /** To run the turn again would pay for its model calls again, for as long as the database has no room. */
  async function onceThereIsRoom<T>(write: () => Promise<T>): Promise<T> {
    for (let failures = 1; ; failures++) {
      try {
        return await write();
      } catch (err) {
        if (halt.aborted || !isDatabaseFull(err)) throw err;
        if (failures === 1) log.error({ err }, 'The database has no room for a turn. It is saved once there is.');
        await pause(backoffMs(failures, 100, 2000), halt);
        held.assertLive();
      }
    }
  }

  async function commit(next: Draft, release?: { more: boolean }): Promise<boolean> {
    const seenInterrupt = inbox.seenInterrupt();
    const sealed = seal(head, next.state);
    const taken = Math.max(snapshot.taken, ...next.taken);
    const changes: SessionCommit = {
      ...next,
      checkpoint: sealed && { ...sealed.checkpoint, isBase: sealed.isBase },
      taken,
      deferred: inbox.rows(next).flatMap(({ seq }) => (seq < taken ? seq : [])),
      seenInterrupt,
      // Once no message is left, no turn can be opened for them.
      lostCalls: next.lostCalls.length > 0 && inbox.rows(next).length > 0 ? next.lostCalls : [],
      isParked: next.state.turns.some(({ progress }) => isParked(progress.waiting)),
      turns: turnRows(head.state, next),
      release: release && { ...release, seenEvents: snapshot.events },
    };
    const result = await onceThereIsRoom(() => commitSession(store, lease, changes));
    if (!result) {
      if (!(await renewSession(store, lease, LEASE.ttlMs)))
        throw new LeaseLost('The session has passed to another process');
      await inbox.reread();
      return commit(next, release);
    }
    head = sealed?.head ?? head;
    heads.set(sessionId, head);
    telemetry.committed(next.entries);
    if (next.wakes) void runtime.queue.wake(next.wakes);
    return result.due;
  }

  return {
    ...runtime,
    ...lease,
    log,
    draft,
    fleet,
    callsUnderWay,
    damaged: restored === undefined,
    attempts: snapshot.attempts,
    signal: abort.signal,
    assertLive: held.assertLive,
    seenInterrupt: inbox.seenInterrupt,
    checkInterrupts: inbox.reread,
    inbox: inbox.rows,
    workFor: inbox.workFor,
    show(now) {
      activity = now;
      // A tool's name is worth a write of its own. The rest goes with the next renewal.
      if (now.doing === 'tool') renew().catch(() => {});
    },
    async checkpoint() {
      await commit(draft);
      Object.assign(draft, nothingToWrite());
    },
    async release(last, more) {
      const due = await commit(last, { more });
      end();
      return due;
    },
    async abandon(error) {
      if (hasEnded) return false;
      end();
      // A turn may have blocked this process for as long as the lease lasts, but it cannot have cut off the database.
      const isOutage = error instanceof LeaseLost ? !held.hasStalled() : isDatabaseUnavailable(error);
      const isBlameless = isOutage || error instanceof HandedOver || halt.aborted;
      if (isBlameless) await excuse(runtime, lease, unsaved(), halt);
      else await renewSession(store, lease, 0, { unsaved: unsaved() }).catch(() => {});
      return isBlameless;
    },
  };
}
