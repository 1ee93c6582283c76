import type { SessionLease } from '../core/lease.js';
import type { InboxRow, WorkSpan } from '../store/inbox.js';
import type { Activity, UnsavedCall } from '../store/records.js';
import type { FleetState } from '../store/sessions.js';
import type { Draft } from './draft.js';
import type { Services } from './services.js';

/** A session whose lease this process holds, as a turn sees it. */
export interface Claim extends Services, SessionLease {
  draft: Draft;
  fleet: FleetState;
  /** What the turn is charged if this process dies now. Each renewal of the lease notes it. */
  callsUnderWay: Set<UnsavedCall>;
  /** Aborts with `LeaseLost`, with `Interrupted`, or with the reason of the process's own signal. */
  signal: AbortSignal;
  /** Throws if the lease has run out, as it may have while this process was paused. */
  assertLive(): void;
  /** The latest /stop or /new that has been read. */
  seenInterrupt(): number;
  /** The rows that a draft has not dealt with, as of the last read. */
  inbox(draft: Draft): InboxRow[];
  /** Reads the inbox again, and throws `Interrupted` if a /stop or /new in it ends the turn at work. */
  checkInterrupts(): Promise<void>;
  /** Says which turn is at work, and throws as `checkInterrupts` does. */
  workFor(work: WorkSpan | undefined): void;
  show(activity: Activity): void;
  /** Commits the draft, and keeps the lease. */
  checkpoint(): Promise<void>;
}

/** The process is shutting down. Another takes the turn up from its last checkpoint. */
export class HandedOver extends Error {
  override readonly name = 'HandedOver';
}
