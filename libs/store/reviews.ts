import type { Review as ReviewRow } from './generated/client.js';
import { insertParts } from './outbox.js';
import type { Decision, NewPart, ReviewItem } from './records.js';
import { type Sql, sql } from './sql.js';
import type { Store } from './store.js';
import { insertEntries } from './timeline.js';

export interface NewReview {
  id: string;
  turnId: string;
  item: ReviewItem;
  remindAt?: Date;
  /** Missing once an uncertain effect is overdue: it stays open, but no turn waits for it. */
  expiresAt?: Date;
}

export interface Review extends NewReview {
  sessionId: string;
  createdAt: Date;
  decision?: Decision;
}

/** A statement that opens reviews if the query `when` gives a row. */
export function insertReviews(sessionId: string, reviews: readonly NewReview[], when: Sql): Sql {
  const rows = reviews.map(({ id, turnId, item, remindAt, expiresAt }) => ({
    id,
    turn_id: turnId,
    item: JSON.stringify(item),
    remind_at: remindAt,
    expires_at: expiresAt,
  }));
  return sql`
    INSERT INTO review (id, session_id, turn_id, item, remind_at, expires_at)
    SELECT id, ${sessionId}, turn_id, item, remind_at, expires_at
    FROM json_to_recordset(${JSON.stringify(rows)}::json)
      AS (id text, turn_id text, item text, remind_at timestamptz, expires_at timestamptz)
    WHERE EXISTS (${when})
    ON CONFLICT (id) DO NOTHING`;
}

const toReview = (row: ReviewRow): Review => ({
  id: row.id,
  sessionId: row.sessionId,
  turnId: row.turnId,
  item: JSON.parse(row.item),
  createdAt: row.createdAt,
  remindAt: row.remindAt ?? undefined,
  expiresAt: row.expiresAt ?? undefined,
  decision: row.decision === null ? undefined : JSON.parse(row.decision),
});

export async function findReview({ prisma }: Store, id: string): Promise<Review | undefined> {
  const row = await prisma.review.findUnique({ where: { id } });
  return row ? toReview(row) : undefined;
}

/** Oldest first. */
export async function listReviews(
  { prisma }: Store,
  { decided, sessionId }: { decided?: boolean; sessionId?: string },
): Promise<Review[]> {
  const decision = decided === undefined ? undefined : decided ? { not: null } : null;
  const rows = await prisma.review.findMany({ where: { decision, sessionId }, orderBy: { createdAt: 'asc' } });
  return rows.map(toReview);
}

/** The open reviews whose reminder or expiry has come. A reminder that is still to come goes first. */
export async function overdueReviewIds({ prisma }: Store, limit: number): Promise<string[]> {
  const rows = await prisma.$queryRaw<{ id: string }[]>`
    SELECT id FROM review WHERE decision IS NULL AND coalesce(remind_at, expires_at) <= now()
    ORDER BY created_at LIMIT ${limit}`;
  return rows.map(({ id }) => id);
}

export async function putOffSweep({ prisma }: Store, id: string, ms: number): Promise<void> {
  await prisma.review.updateMany({ where: { id }, data: { remindAt: new Date(Date.now() + ms) } });
}

export const makeDue = (sessionId: string, when: Sql): Sql => sql`
  UPDATE session SET events = events + 1, due_at = coalesce(due_at, now()) WHERE id = ${sessionId} AND EXISTS (${when})`;

/** After any other decision the turn ends at once. */
const RESUMING: Decision['action'][] = ['revise', 'rejudge', 'allow', 'deny', 'happened', 'did_not_happen'];

/**
 * Records a review's one decision, settles its receipt if it is about an effect, queues `parts` and makes the session
 * due. Gives false, and does none of it, if the review was decided before.
 */
export async function recordDecision(
  { prisma }: Store,
  { id, sessionId, turnId, item: { subject } }: Review,
  decision: Decision,
  parts: NewPart[],
): Promise<boolean> {
  const won = sql`SELECT FROM decided`;
  const entry = { turnId, at: new Date(), event: { type: 'decision' as const, reviewId: id, decision } };
  const rows = await prisma.$queryRaw<unknown[]>`
    WITH decided AS (
      UPDATE review SET decision = ${JSON.stringify(decision)}, decided_at = now()
      WHERE id = ${id} AND decision IS NULL
      RETURNING id
    ), settled AS (
      UPDATE receipt SET state = ${decision.action}
      WHERE operation_id = ${subject.kind === 'effect' ? subject.operationId : null} AND state = 'prepared'
        AND EXISTS (${won})
    ), resumed AS (
      UPDATE inbox SET busy = true, resumed_at = now(), note_since = NULL, note_id = NULL FROM turn
      WHERE turn.id = ${turnId} AND review_id = ${id} AND (inbox.session_id, seq) = (turn.session_id, last_seq)
        AND NOT busy AND turn.trigger = 'chat' AND ${RESUMING.includes(decision.action)} AND EXISTS (${won})
    ),
    due AS (${makeDue(sessionId, won)}),
    queued AS (${insertParts(parts, won)}),
    recorded AS (${insertEntries(sessionId, [entry], won)})
    SELECT id FROM decided`;
  return rows.length > 0;
}

export async function recordReminder({ prisma }: Store, { id }: Review, parts: NewPart[]): Promise<void> {
  await prisma.$executeRaw`
    WITH reminded AS (
      UPDATE review SET remind_at = NULL WHERE id = ${id} AND decision IS NULL AND remind_at IS NOT NULL RETURNING id
    ) ${insertParts(parts, sql`SELECT FROM reminded`)}`;
}

/** Leaves a review open but lets its turn end, since the passing of time settles no effect. */
export async function recordOverdue({ prisma }: Store, { id, sessionId }: Review): Promise<void> {
  await prisma.$executeRaw`
    WITH overdue AS (
      UPDATE review SET remind_at = NULL, expires_at = NULL WHERE id = ${id} AND expires_at IS NOT NULL RETURNING id
    ) ${makeDue(sessionId, sql`SELECT FROM overdue`)}`;
}
