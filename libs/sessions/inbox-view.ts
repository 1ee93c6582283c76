import type { InboxRow, WorkSpan } from '../store/inbox.js';
import { endsWork } from '../store/inbox.js';
import type { SessionSnapshot } from '../store/sessions.js';
import { Interrupted } from '../store/sessions.js';
import type { Draft } from '../turns/draft.js';

/** What the holder of a lease knows of its session's inbox, and whether a /stop or /new in it ends the turn at work. */
export interface InboxView {
  /** The rows that a draft has not dealt with, as of the last read. */
  rows(draft: Draft): InboxRow[];
  /** Whether the /stop or /new with this `seq` has yet to be read. */
  isBehind(interrupt: number): boolean;
  /** Says which turn is at work. Like the next two, it throws `Interrupted` if that work has been ended. */
  workFor(work: WorkSpan | undefined): void;
  /** The `seq` of the latest /stop or /new that has been read. */
  seenInterrupt(): number;
  reread(): Promise<void>;
}

export function viewInbox(
  first: SessionSnapshot,
  draft: Draft,
  { read, abort }: { read(): Promise<SessionSnapshot>; abort: AbortController },
): InboxView {
  let latest = first;
  let atWork: WorkSpan | undefined;
  const rows = ({ taken }: Draft): InboxRow[] => latest.inbox.filter(({ seq }) => !taken.has(seq));

  function throwIfStopped(): void {
    const work = atWork;
    if (work === undefined || !rows(draft).some((row) => endsWork(row, work))) return;
    const interrupted = new Interrupted();
    abort.abort(interrupted);
    throw interrupted;
  }

  return {
    rows,
    isBehind: (interrupt) => interrupt > latest.interrupt,
    workFor(work) {
      atWork = work;
      throwIfStopped();
    },
    seenInterrupt() {
      throwIfStopped();
      return latest.interrupt;
    },
    async reread() {
      const fresh = await read();
      if (fresh.events > latest.events) latest = fresh;
      throwIfStopped();
    },
  };
}
