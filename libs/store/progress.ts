import { z } from 'zod';
import type { Address, Platform } from '../core/address.js';
import type { Waiting } from '../core/waiting.js';
import { IS_CLAIMABLE } from './due.js';
import { WaitReason } from './generated/enums.js';
import { STILL_WAITS } from './inbox.js';
import { readEach, UnreadableRecord } from './json-column.js';
import type { Activity } from './records.js';
import { parseInboxBody } from './schemas/inbox.js';
import { parseActivity } from './schemas/turns.js';
import { databaseNow, queryRows, type Sql, sql } from './sql.js';
import type { Store } from './store.js';
import { HOLDS_UP_ASKER, waitingOf } from './turns.js';

export type SessionStatus =
  | { state: 'idle' }
  | { state: 'queued'; ahead: number }
  | { state: 'running'; activity?: Activity }
  | { state: 'waiting'; waiting: Waiting };

const statusRow = z.object({
  due: z.boolean(),
  leased: z.boolean(),
  fetching: z.boolean(),
  ahead: z.number().nullable(),
  activity: z.string().nullable(),
  waitingFor: z.enum(WaitReason).nullable(),
  reviewId: z.string().nullable(),
  /** The turn waits for a person who has yet to decide. */
  undecided: z.boolean(),
});
type StatusRow = z.infer<typeof statusRow>;

const statusColumns: Sql = sql`
  session.due_at IS NOT NULL AS due, coalesce(lease_until > now(), false) AS leased, line.ahead, activity,
  waiting_for::text AS "waitingFor", review_id AS "reviewId",
  EXISTS (SELECT FROM review WHERE id = review_id AND decision IS NULL AND expires_at IS NOT NULL) AS undecided,
  EXISTS (SELECT FROM inbox WHERE session_id = session.id AND ${STILL_WAITS} AND NOT ready) AS fetching`;

/** Joins a session to its place in the queue, and to the turn that keeps the person with this id waiting, if one does. */
const statusJoins = (authorId: Sql): Sql => sql`
  LEFT JOIN (
    SELECT id, (row_number() OVER (ORDER BY due_at) - 1)::int AS ahead FROM session
    WHERE ${IS_CLAIMABLE}
  ) AS line ON line.id = session.id
  LEFT JOIN LATERAL (
    SELECT waiting_for, review_id FROM turn
    WHERE session_id = session.id AND state <> 'ended' AND state <> 'running'
      AND (state = 'waiting' OR (author_id = coalesce(${authorId}, author_id) AND ${HOLDS_UP_ASKER}))
    ORDER BY state DESC LIMIT 1
  ) AS in_the_way ON true`;

function toStatus(row: StatusRow): SessionStatus {
  const { due, leased, fetching, ahead, activity } = row;
  const waiting = waitingOf(row);
  if (leased) return { state: 'running', activity: activity === null ? undefined : parseActivity(activity) };
  if (due) return { state: 'queued', ahead: ahead ?? 0 };
  if (waiting) return { state: 'waiting', waiting };
  return { state: fetching ? 'running' : 'idle' };
}

/** As it is for one person: the work on other people's messages is nothing to one whose own answer is held. */
function toPersonsStatus(row: StatusRow): SessionStatus {
  const waiting = waitingOf(row);
  return waiting?.for === 'release' && row.undecided ? { state: 'waiting', waiting } : toStatus(row);
}

/** With `authorId`, as it is for that person, whom other people's held answers do not keep waiting. */
export async function sessionStatus({ prisma }: Store, sessionId: string, authorId?: string): Promise<SessionStatus> {
  const [row] = await queryRows(
    prisma,
    statusRow,
    sql`
    SELECT ${statusColumns} FROM session ${statusJoins(sql`${authorId ?? null}::text`)} WHERE session.id = ${sessionId}`,
  );
  if (!row) return { state: 'idle' };
  return authorId === undefined ? toStatus(row) : toPersonsStatus(row);
}

/** A message that may be showing signs of work. */
export interface BusyMessage {
  sessionId: string;
  seq: number;
  address: Address;
  messageId: string;
  /** Since it came, or since its turn was resumed. */
  ageMs: number;
  resumedAt?: Date;
  status: SessionStatus;
  noteSince?: Date;
  noteId?: string;
}

const busyRow = statusRow.extend({
  sessionId: z.string(),
  seq: z.number(),
  body: z.string(),
  message_id: z.string(),
  age_ms: z.number(),
  resumed_at: z.date().nullable(),
  note_since: z.date().nullable(),
  note_id: z.string().nullable(),
  /** Its turn has ended. */
  done: z.boolean(),
});

/** Oldest first within each session. A message that is unreadable stops being busy. */
export async function busyMessages(store: Store, platform: Platform): Promise<BusyMessage[]> {
  const rows = await queryRows(
    store.prisma,
    busyRow,
    sql`
    SELECT session_id AS "sessionId", seq, body, message_id, resumed_at, note_since, note_id, ${statusColumns},
      (extract(epoch FROM now() - coalesce(resumed_at, received_at)) * 1000)::float8 AS age_ms,
      NOT ${STILL_WAITS} AND NOT EXISTS (
        SELECT FROM turn WHERE session_id = session.id AND state <> 'ended' AND author_id = inbox.author_id
          AND (state <> 'held' OR ${HOLDS_UP_ASKER})
      ) AS done
    FROM inbox JOIN session ON session.id = session_id ${statusJoins(sql`inbox.author_id`)}
    WHERE inbox.platform = ${platform} AND busy
    ORDER BY session_id, seq`,
  );
  const { values, unreadable } = readEach(store.log, rows, (row): BusyMessage => {
    const { address } = parseInboxBody(row.body).asker;
    if (address.platform === 'local') throw new UnreadableRecord('A busy message in the inbox names no messenger.');
    return {
      sessionId: row.sessionId,
      seq: row.seq,
      address,
      messageId: row.message_id,
      ageMs: row.age_ms,
      resumedAt: row.resumed_at ?? undefined,
      status: row.done ? { state: 'idle' } : toPersonsStatus(row),
      noteSince: row.note_since ?? undefined,
      noteId: row.note_id ?? undefined,
    };
  });
  if (unreadable.length > 0) await clearBusy(store, unreadable);
  return values;
}

/** Called before a progress note is sent, so that after a crash it is known that there may be one. */
export async function recordNoteAttempt({ prisma }: Store, { sessionId, seq }: BusyMessage): Promise<void> {
  const noteSince = await databaseNow(prisma);
  await prisma.inbox.updateMany({ where: { sessionId, seq, noteSince: null }, data: { noteSince } });
}

/** Called when it is certain that the note did not arrive. */
export async function forgetNoteAttempt({ prisma }: Store, { sessionId, seq }: BusyMessage): Promise<void> {
  await prisma.inbox.updateMany({ where: { sessionId, seq, noteId: null }, data: { noteSince: null } });
}

/** Records a note's id. The message becomes busy again, in case another gateway has finished with it meanwhile. */
export async function recordNote({ prisma }: Store, { sessionId, seq }: BusyMessage, noteId: string): Promise<void> {
  await prisma.inbox.updateMany({ where: { sessionId, seq }, data: { noteId, busy: true } });
}

/** Every turn in a chat ends with this, so it is one prepared statement for any number of messages. */
export async function clearBusy(store: Store, messages: Pick<BusyMessage, 'sessionId' | 'seq'>[]): Promise<void> {
  await store.run(sql`
    UPDATE inbox SET busy = false
    FROM unnest(${messages.map((each) => each.sessionId)}::text[], ${messages.map((each) => each.seq)}::int[])
      AS done (session_id, seq)
    WHERE (inbox.session_id, inbox.seq) = (done.session_id, done.seq)`);
}
