import { z } from 'zod';
import type { SessionLease } from '../core/lease.js';
import { IS_CLAIMABLE, makeDue } from './due.js';
import { type InboxRow, STILL_WAITS } from './inbox.js';
import { readEach } from './json-column.js';
import { liveLocksQuery } from './locks.js';
import { insertParts } from './outbox.js';
import type { Activity, NewPart, TimelineEntry, UnsavedCall } from './records.js';
import { insertReviews, type NewReview } from './reviews.js';
import { inboxKind, parseInboxBody } from './schemas/inbox.js';
import { parseUnsavedCalls } from './schemas/timeline.js';
import { checked, idRow, inMs, queryRows, type Sql, sql, TRANSACTION_LIMITS } from './sql.js';
import type { Store, Write } from './store.js';
import { insertEntries } from './timeline.js';
import type { TurnUpdate } from './turns.js';
import { upsertTurns } from './turns.js';

/** A /stop or /new has come that ends the work at hand. */
export class Interrupted extends Error {
  override readonly name = 'Interrupted';
}

export interface StoredCheckpoint {
  seq: number;
  body: string;
  hash: string;
}

/** A query that gives a row, and keeps the lease from changing hands, only while this lease is the latest. */
export const whileLeased = ({ sessionId, epoch }: SessionLease): Sql => sql`
  SELECT interrupt FROM session WHERE id = ${sessionId} AND epoch = ${epoch} AND lease_until > now() FOR SHARE`;

/** The holder's model calls since the checkpoint `head`. */
export interface Unsaved {
  head: number;
  calls: UnsavedCall[];
}

const callsColumn = (calls: UnsavedCall[] = []): string | null => (calls.length > 0 ? JSON.stringify(calls) : null);

/** A note that a later checkpoint or a later lease has overtaken is dropped, or its calls would be charged twice. */
const noteUnsaved = ({ epoch }: SessionLease, unsaved: Unsaved | undefined): Sql => sql`
  unsaved_calls = CASE
    WHEN epoch = ${epoch} AND head = ${unsaved?.head ?? null}::int THEN ${callsColumn(unsaved?.calls)}::text
    ELSE unsaved_calls
  END`;

const renewedRow = z.object({ interrupt: z.number() });

/** Gives the `seq` of the latest /stop or /new, or nothing if the lease is lost. A `ttlMs` of 0 gives the lease up. */
export async function renewSession(
  store: Store,
  lease: SessionLease,
  ttlMs: number,
  { activity, unsaved }: { activity?: Activity; unsaved?: Unsaved } = {},
): Promise<{ interrupt: number } | undefined> {
  const { sessionId, epoch } = lease;
  const [row] = await checked(
    renewedRow,
    store.runFor(
      sessionId,
      sql`
    UPDATE session SET lease_until = ${inMs(ttlMs)}, activity = ${activity ? JSON.stringify(activity) : null},
      ${noteUnsaved(lease, unsaved)}
    WHERE id = ${sessionId} AND epoch = ${epoch} AND lease_until > now()
    RETURNING interrupt`,
    ),
  );
  return row;
}

/** Says that a claim was cut short through no fault of its turn, and ends its lease if that is still the latest. */
export async function excuseClaim({ prisma }: Store, lease: SessionLease, unsaved?: Unsaved): Promise<void> {
  const { sessionId, epoch } = lease;
  await prisma.$executeRaw`
    UPDATE session SET attempts = greatest(attempts - 1, 0), ${noteUnsaved(lease, unsaved)},
      lease_until = CASE WHEN epoch = ${epoch} AND lease_until > now() THEN ${inMs(0)} ELSE lease_until END
    WHERE id = ${sessionId}`;
}

export interface SessionSnapshot {
  events: number;
  taken: number;
  interrupt: number;
  attempts: number;
  head: number;
  /** What has not been taken yet, oldest first. */
  inbox: InboxRow[];
  /** From the latest base on or, if `known` is still in the chain after that base, only what follows it. */
  checkpoints: StoredCheckpoint[];
}

const snapshotRow = z.object({
  events: z.number(),
  taken: z.number(),
  interrupt: z.number(),
  attempts: z.number(),
  head: z.number(),
  inbox: z.array(
    z.object({
      seq: z.number(),
      messageId: z.string(),
      kind: inboxKind,
      body: z.string(),
      ready: z.boolean(),
      isGathering: z.boolean(),
    }),
  ),
  checkpoints: z.array(z.object({ seq: z.number(), body: z.string(), hash: z.string() })),
});

type Known = Pick<StoredCheckpoint, 'seq' | 'hash'>;

const snapshotColumns = (known: Known): Sql => sql`
  events, taken, interrupt, attempts, head,
  (SELECT coalesce(json_agg(row ORDER BY seq), '[]') FROM (
    SELECT seq, message_id AS "messageId", kind, body, ready, gathers_until IS NOT NULL AS "isGathering" FROM inbox
    WHERE session_id = id AND ${STILL_WAITS} AND kind <> 'handled'
  ) AS row) AS inbox,
  (SELECT coalesce(json_agg(row ORDER BY seq), '[]') FROM (
    SELECT seq, body, hash FROM checkpoint WHERE session_id = id AND seq >= greatest(base, (
      SELECT seq + 1 FROM checkpoint WHERE session_id = id AND seq = ${known.seq} AND hash = ${known.hash}
    ))
  ) AS row) AS checkpoints`;

function toSnapshot({ log }: Store, sessionId: string, row: z.infer<typeof snapshotRow>): SessionSnapshot {
  const rows = row.inbox.map((each) => ({ ...each, sessionId }));
  const inbox = readEach(log, rows, ({ sessionId: _, body, ...rest }) => ({ ...rest, body: parseInboxBody(body) }));
  return { ...row, inbox: inbox.values };
}

export async function readSession(store: Store, sessionId: string, known: Known): Promise<SessionSnapshot> {
  const [row] = await queryRows(
    store.prisma,
    snapshotRow,
    sql`
    SELECT ${snapshotColumns(known)} FROM session WHERE id = ${sessionId}`,
  );
  if (!row) throw new Error(`There is no session ${sessionId}`);
  return toSnapshot(store, sessionId, row);
}

export interface ClaimedSession {
  lease: SessionLease;
  waitedMs: number;
  snapshot: SessionSnapshot;
  fleet: FleetState;
  /** The calls that an earlier holder paid for and never saved. */
  lostCalls: UnsavedCall[];
}

/** What every turn has to know of the others. It comes with the claim, to save a round trip. */
export interface FleetState {
  pausedModels: Set<string>;
  /** Whether a standalone process is running a turn, or waiting to. */
  hasStandalone: boolean;
}

/** The locks of the turns that standalone processes run begin with this. */
export const STANDALONE_LOCKS = 'lane standalone ';

export interface ClaimTerms {
  ttlMs: number;
  /** The advisory lock that shows this process to be alive, if it has one just now. */
  holder?: number;
  /** The session is left alone if it has had this many attempts. */
  belowAttempts?: number;
}

const claimedRow = snapshotRow.extend({
  epoch: z.number(),
  waitedMs: z.number(),
  raced: z.boolean(),
  unsavedCalls: z.string().nullable(),
  pausedModels: z.array(z.string()),
  hasStandalone: z.boolean(),
});

/** Takes the lease and reads the session. Gives nothing when it has no work, or while another lease is live. */
export async function claimSession(
  store: Store,
  sessionId: string,
  { ttlMs, holder, belowAttempts }: ClaimTerms,
  known: Known,
): Promise<ClaimedSession | undefined> {
  const [row] = await checked(
    claimedRow,
    store.runFor(
      sessionId,
      sql`
    UPDATE session SET
      epoch = epoch + 1, lease_until = ${inMs(ttlMs)}, holder = ${holder ?? null}, attempts = attempts + 1, activity = NULL
    WHERE id = ${sessionId} AND ${IS_CLAIMABLE} AND coalesce(attempts < ${belowAttempts ?? null}::int, true)
    RETURNING epoch, (extract(epoch FROM now() - due_at) * 1000)::float8 AS "waitedMs", ${snapshotColumns(known)},
      unsaved_calls AS "unsavedCalls",
      ARRAY(SELECT model FROM model_pause) AS "pausedModels",
      EXISTS (${liveLocksQuery(STANDALONE_LOCKS)}) AS "hasStandalone",
      NOT EXISTS (
        SELECT FROM session AS seen WHERE seen.id = session.id
          AND (seen.epoch + 1, seen.events, seen.taken, seen.head) = (session.epoch, session.events, session.taken, session.head)
      ) AS raced`,
    ),
  );
  if (!row) return undefined;
  const { epoch, waitedMs, raced, pausedModels, hasStandalone, unsavedCalls, ...read } = row;
  // An update goes on to the row's latest version, but what it reads of other tables is as old as the statement.
  const snapshot = raced ? await readSession(store, sessionId, known) : toSnapshot(store, sessionId, read);
  const fleet = { pausedModels: new Set(pausedModels), hasStandalone };
  const lostCalls = readEach(store.log, [{ sessionId }], () => parseUnsavedCalls(unsavedCalls ?? '[]')).values.flat();
  return { lease: { sessionId, epoch }, waitedMs, snapshot, fleet, lostCalls };
}

export async function isClaimable({ prisma }: Store, sessionId: string): Promise<boolean> {
  const rows = await queryRows(prisma, idRow, sql`SELECT id FROM session WHERE id = ${sessionId} AND ${IS_CLAIMABLE}`);
  return rows.length > 0;
}

export interface SessionCommit {
  checkpoint?: StoredCheckpoint & { isBase: boolean };
  /** The inbox has been dealt with up to `taken`, but for the rows in `deferred`, which are in ascending order. */
  taken: number;
  deferred: number[];
  /** The latest /stop or /new that the holder has read. */
  seenInterrupt: number;
  /** While a turn is parked, it keeps its place in its line, and the deaths that count against it. */
  isParked: boolean;
  turns: TurnUpdate[];
  parts: NewPart[];
  reviews: NewReview[];
  entries: TimelineEntry[];
  writes: Write[];
  /** The lost calls whose turn has yet to be opened again. */
  lostCalls?: UnsavedCall[];
  /** Another session that waits for this commit, and becomes due with it. */
  wakes?: string;
  /** Ends the lease. The session stays due if there is `more` to do, or if anything came after `seenEvents`. */
  release?: { seenEvents: number; more: boolean };
}

const committedRow = z.object({ due: z.boolean() });

function commitStatement({ sessionId, epoch }: SessionLease, commit: SessionCommit): Sql {
  const { checkpoint, taken, deferred, seenInterrupt, isParked, turns, parts, reviews, entries, wakes, release } =
    commit;
  const fenced = sql`SELECT FROM fence`;
  return sql`
    WITH fence AS (
      UPDATE session SET
        taken = ${taken},
        deferred = ${deferred}::int[],
        attempts = CASE WHEN ${release === undefined} THEN 1 WHEN ${isParked} THEN greatest(attempts - 1, 0) ELSE 0 END,
        line = CASE WHEN ${isParked} THEN line END,
        line_since = CASE WHEN ${isParked} THEN line_since END,
        wake_at = CASE WHEN ${isParked} THEN wake_at END,
        unsaved_calls = ${callsColumn(commit.lostCalls)},
        head = coalesce(${checkpoint?.seq ?? null}::int, head),
        base = coalesce(${checkpoint?.isBase ? checkpoint.seq : null}::int, base),
        lease_until = CASE WHEN ${release === undefined} THEN lease_until END,
        due_at = CASE
          WHEN ${release === undefined} THEN due_at
          WHEN ${release?.more ?? false} OR events > ${release?.seenEvents ?? 0} THEN now()
        END
      WHERE id = ${sessionId} AND epoch = ${epoch} AND lease_until IS NOT NULL AND interrupt <= ${seenInterrupt}
      RETURNING head, due_at
    ), saved AS (
      INSERT INTO checkpoint (session_id, seq, body, hash)
      SELECT ${sessionId}, head, ${checkpoint?.body ?? ''}, ${checkpoint?.hash ?? ''}
      FROM fence WHERE ${checkpoint !== undefined}
    ),
    moved AS (${upsertTurns(sessionId, turns, fenced)}),
    woken AS (${makeDue(wakes ?? '', fenced)}),
    queued AS (${insertParts(parts, fenced)}),
    opened AS (${insertReviews(sessionId, reviews, fenced)}),
    recorded AS (${insertEntries(sessionId, entries, fenced)})
    SELECT due_at IS NOT NULL AS due FROM fence`;
}

/**
 * Writes a checkpoint and all that goes with it, or nothing. It is refused, and gives nothing, when the lease has
 * passed to another or when a /stop or /new has come that the holder has not read. Without `writes` it is one statement.
 */
export async function commitSession(
  store: Store,
  lease: SessionLease,
  commit: SessionCommit,
): Promise<{ due: boolean } | undefined> {
  const statement = commitStatement(lease, commit);
  if (commit.writes.length === 0) return (await checked(committedRow, store.runFor(lease.sessionId, statement)))[0];
  return store.prisma.$transaction(async (transaction) => {
    const [row] = await queryRows(transaction, committedRow, statement);
    if (row) for (const write of commit.writes) await write(transaction);
    return row;
  }, TRANSACTION_LIMITS);
}

/** Sessions that have had work for a while and that nobody is running, longest wait first. */
export async function stalledSessions({ prisma }: Store, olderThanMs: number, limit: number): Promise<string[]> {
  const rows = await queryRows(
    prisma,
    idRow,
    sql`
    SELECT id FROM session WHERE ${IS_CLAIMABLE} AND due_at < ${inMs(-olderThanMs)} ORDER BY due_at LIMIT ${limit}`,
  );
  return rows.map(({ id }) => id);
}
