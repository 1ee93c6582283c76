import { LRUCache } from 'lru-cache';
import { BrokenChain, type Head, ORIGIN, restore, seal } from '../agent/chain.js';
import { blankState, copyState, type SessionState } from '../agent/state.js';
import type { Config } from '../config/config.js';
import { holdLease, LeaseLost, type LeaseTerms } from '../core/lease.js';
import type { Log } from '../core/log.js';
import type { Redact } from '../core/secrets.js';
import type { LoadedHook } from '../hooks/hooks.js';
import type { WakeQueue } from '../queue/queue.js';
import type { InboxRow } from '../store/inbox.js';
import type { Activity, NewPart, TimelineEntry } from '../store/records.js';
import type { NewReview } from '../store/reviews.js';
import {
  claimSession,
  commitSession,
  handOverSession,
  Interrupted,
  readSession,
  renewSession,
} from '../store/sessions.js';
import type { Signals } from '../store/signals.js';
import type { Store } from '../store/store.js';
import type { Telemetry } from './records/telemetry.js';

/** What any process needs in order to move a session on. Running a turn takes an `Engine` as well. */
export interface Runtime {
  config: Config;
  store: Store;
  queue: WakeQueue;
  signals: Signals;
  hooks: LoadedHook[];
  heads: Heads;
  redact: Redact;
  log: Log;
  telemetry: Telemetry;
}

/** Recent states, so that a turn reads only the checkpoints that this process has not seen. */
export type Heads = LRUCache<string, Head>;
export const createHeads = (): Heads =>
  new LRUCache({ max: 2000, maxSize: 32_000_000, sizeCalculation: ({ bytes }) => bytes + 1 });

/** A session as it will be after its next commit, and all that goes into that transaction. */
export interface Draft {
  state: SessionState;
  /** The last inbox row that has been dealt with. */
  taken: number;
  parts: NewPart[];
  reviews: NewReview[];
  entries: TimelineEntry[];
  wakes?: string;
}

/** Ends a run by changing a copy of its draft, so that it leaves no trace if a /stop gets in first. */
export type Ending = (draft: Draft) => void | Promise<void>;

/** A session whose lease this process holds. */
export interface Claim extends Runtime {
  sessionId: string;
  epoch: number;
  draft: Draft;
  /** How many times in a row it has been claimed without a commit, this time included. */
  claims: number;
  /** Its history could not be restored, and the draft starts from nothing. */
  damaged: boolean;
  /** Aborts with `LeaseLost`, with `Interrupted`, or with the reason of the process's own signal. */
  signal: AbortSignal;
  assertLive(): void;
  /** The rows after `draft.taken`, as of the last read. */
  waiting(): InboxRow[];
  rereadInbox(): Promise<void>;
  show(activity: Activity): void;
  checkpoint(): Promise<void>;
  /** Commits and ends the lease. Gives whether the session is still due. */
  release(ending: Ending, hasWork: (draft: Draft) => boolean): Promise<boolean>;
  /** Ends the lease, if it is still held, and commits nothing. A claim that is `handedOver` is not counted. */
  abandon(how?: { handedOver: boolean }): Promise<void>;
}

const LEASE: LeaseTerms = { ttlMs: 8000, renewEveryMs: 2000 };

/** Gives nothing when the session has no work, or another process is at it. */
export async function claim(runtime: Runtime, sessionId: string, halt: AbortSignal): Promise<Claim | undefined> {
  const { store, heads, signals } = runtime;
  const log = runtime.log.child({ sessionId });
  const askedAt = performance.now();
  const abort = new AbortController();
  const interrupt = (): void => abort.abort(new Interrupted());
  const onHalt = (): void => abort.abort(halt.reason);
  const unsubscribe = signals.on('interrupt', sessionId, interrupt);
  const known = heads.get(sessionId) ?? ORIGIN;
  const claimed = await claimSession(store, sessionId, LEASE.ttlMs, known).catch((error: unknown) => {
    unsubscribe();
    throw error;
  });
  if (!claimed) return void unsubscribe();
  const { lease, waitedMs } = claimed;
  let { snapshot } = claimed;

  let head: Head;
  let damaged = false;
  try {
    head = restore(snapshot.head === 0 ? ORIGIN : known, snapshot.checkpoints);
    if (head.seq !== snapshot.head) throw new BrokenChain(`Checkpoint ${snapshot.head} is missing`);
  } catch (err) {
    log.error({ err }, 'The checkpoint chain is damaged. It is kept as it is, and the session starts a new base.');
    head = { ...ORIGIN, seq: snapshot.head, state: blankState(-1) };
    damaged = true;
  }
  const state = damaged ? blankState() : copyState(head.state);
  const draft: Draft = { state, taken: snapshot.taken, parts: [], reviews: [], entries: [] };

  let activity: Activity | undefined;
  const renew = async (): Promise<boolean> => {
    const renewed = await renewSession(store, lease, LEASE.ttlMs, activity);
    if (renewed && renewed.interrupt > draft.taken) interrupt();
    return renewed !== undefined;
  };
  const held = holdLease(LEASE, askedAt, renew);
  held.signal.addEventListener('abort', () => abort.abort(held.signal.reason));
  halt.addEventListener('abort', onHalt);
  const told = runtime.telemetry.run(sessionId, waitedMs);
  let ended = false;

  function end(): void {
    ended = true;
    told.end?.();
    held.stop();
    unsubscribe();
    halt.removeEventListener('abort', onHalt);
  }

  const commit = async (next: Draft, release?: { seenEvents: number; more: boolean }): Promise<boolean> => {
    const sealed = seal(head, next.state);
    const awaiting = next.state.turn?.progress.awaiting;
    const result = await commitSession(store, lease, {
      ...next,
      checkpoint: sealed && { ...sealed.checkpoint, isBase: sealed.isBase },
      awaiting: awaiting && (awaiting.for === 'review' ? awaiting.id : CHILDREN),
      release,
    });
    if (!result) {
      const stillHeld = await renewSession(store, lease, LEASE.ttlMs);
      throw stillHeld ? new Interrupted() : new LeaseLost('The session has passed to another process');
    }
    head = sealed?.head ?? head;
    heads.set(sessionId, head);
    told.committed(next.entries);
    if (next.wakes) void runtime.queue.wake(next.wakes);
    return result.due;
  };

  return {
    ...runtime,
    ...lease,
    log,
    draft,
    damaged,
    claims: snapshot.claims,
    signal: abort.signal,
    assertLive: held.assertLive,
    waiting: () => snapshot.inbox.filter(({ seq }) => seq > draft.taken),
    async rereadInbox() {
      snapshot = await readSession(store, sessionId, head);
    },
    show(now) {
      activity = now;
      // A tool's name is worth a write of its own. The rest goes with the next renewal.
      if (now.doing === 'tool') renew().catch(() => {});
    },
    async checkpoint() {
      await commit(draft);
      Object.assign(draft, { parts: [], reviews: [], entries: [] });
    },
    async release(ending, hasWork) {
      const { state, taken, parts, reviews, entries } = draft;
      const last = { state: copyState(state), taken, parts: [...parts], reviews: [...reviews], entries: [...entries] };
      await ending(last);
      const due = await commit(last, { seenEvents: snapshot.events, more: hasWork(last) });
      end();
      return due;
    },
    async abandon(how) {
      if (ended) return;
      end();
      await (how?.handedOver ? handOverSession(store, lease) : renewSession(store, lease, 0)).catch(() => {});
    },
  };
}

/** Stands in the place of a review's id while a turn waits for its sub-agents. */
export const CHILDREN = 'children';
