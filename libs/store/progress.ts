import type { Address, Platform } from '../core/address.js';
import type { Activity } from './records.js';
import { type Sql, sql } from './sql.js';
import type { Store } from './store.js';

export type SessionStatus =
  | { state: 'idle' }
  | { state: 'queued'; ahead: number }
  | { state: 'running'; activity?: Activity }
  | { state: 'waiting'; reviewId: string };

interface StatusRow {
  due: boolean;
  leased: boolean;
  fetching: boolean;
  ahead: number | null;
  activity: string | null;
  awaiting: string | null;
}

const statusColumns: Sql = sql`
  session.due_at IS NOT NULL AS due, coalesce(lease_until > now(), false) AS leased, line.ahead, activity, awaiting,
  EXISTS (SELECT FROM inbox AS later WHERE later.session_id = session.id AND later.seq > taken AND NOT later.ready)
    AS fetching`;

const line: Sql = sql`(
  SELECT id, (row_number() OVER (ORDER BY due_at) - 1)::int AS ahead FROM session
  WHERE due_at IS NOT NULL AND (lease_until IS NULL OR lease_until <= now())
) AS line`;

function toStatus({ due, leased, fetching, ahead, activity, awaiting }: StatusRow): SessionStatus {
  if (leased) return { state: 'running', activity: activity === null ? undefined : JSON.parse(activity) };
  if (due) return { state: 'queued', ahead: ahead ?? 0 };
  if (awaiting !== null) return { state: 'waiting', reviewId: awaiting };
  return { state: fetching ? 'running' : 'idle' };
}

export async function sessionStatus({ prisma }: Store, sessionId: string): Promise<SessionStatus> {
  const [row] = await prisma.$queryRaw<StatusRow[]>`
    SELECT ${statusColumns} FROM session LEFT JOIN ${line} USING (id) WHERE id = ${sessionId}`;
  return row ? toStatus(row) : { state: 'idle' };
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

interface BusyRow extends StatusRow {
  session_id: string;
  seq: number;
  body: string;
  message_id: string;
  age_ms: number;
  resumed_at: Date | null;
  note_since: Date | null;
  note_id: string | null;
}

/** Oldest first within each session. */
export async function busyMessages({ prisma }: Store, platform: Platform): Promise<BusyMessage[]> {
  const rows = await prisma.$queryRaw<BusyRow[]>`
    SELECT session_id, seq, body, message_id, resumed_at, note_since, note_id, ${statusColumns},
      (extract(epoch FROM now() - coalesce(resumed_at, received_at)) * 1000)::float8 AS age_ms
    FROM inbox JOIN session ON session.id = session_id LEFT JOIN ${line} ON line.id = session_id
    WHERE inbox.platform = ${platform} AND busy
    ORDER BY session_id, seq`;
  return rows.map((row) => {
    const body: { asker: { address: Address } } = JSON.parse(row.body);
    return {
      sessionId: row.session_id,
      seq: row.seq,
      address: body.asker.address,
      messageId: row.message_id,
      ageMs: row.age_ms,
      resumedAt: row.resumed_at ?? undefined,
      status: toStatus(row),
      noteSince: row.note_since ?? undefined,
      noteId: row.note_id ?? undefined,
    };
  });
}

/** Called before a progress note is sent, and again with its id, so that a crash cannot leave it unaccounted for. */
export async function recordNote({ prisma }: Store, { sessionId, seq }: BusyMessage, noteId?: string): Promise<void> {
  await prisma.$executeRaw`
    UPDATE inbox SET note_since = coalesce(note_since, now()), note_id = ${noteId ?? null}
    WHERE session_id = ${sessionId} AND seq = ${seq}`;
}

export async function clearBusy({ prisma }: Store, messages: BusyMessage[]): Promise<void> {
  await prisma.$executeRaw`
    UPDATE inbox SET busy = false
    FROM unnest(${messages.map((each) => each.sessionId)}::text[], ${messages.map((each) => each.seq)}::int[])
      AS done (session_id, seq)
    WHERE (inbox.session_id, inbox.seq) = (done.session_id, done.seq)`;
}
