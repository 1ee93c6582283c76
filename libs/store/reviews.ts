import { makeDue, makeDueIn } from './due.js';
import type { Prisma, Review as ReviewRow } from './generated/client.js';
import { readEach } from './json-column.js';
import { queuePartsIn, type Reader } from './outbox.js';
import type { Decision, NewPart, ReviewItem } from './records.js';
import { parseDecision, parseReviewItem } from './schemas/reviews.js';
import { databaseNow, idRow, queryRows, type Sql, sql, TRANSACTION_LIMITS } from './sql.js';
import type { Store } from './store.js';
import { toTimelineRow } from './timeline.js';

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

/** Opens a review that no turn waits for, and queues its card. It does nothing if there is one with that id. */
export function openLateReview(
  { prisma }: Store,
  sessionId: string,
  review: NewReview,
  parts: NewPart[],
): Promise<void> {
  return prisma.$transaction(async (transaction) => {
    if ((await transaction.$executeRaw(insertReviews(sessionId, [review], sql`SELECT`))) === 0) return;
    await queuePartsIn(transaction, parts);
    const event = { type: 'review_opened', reviewId: review.id, kind: review.item.subject.kind } as const;
    const entry = toTimelineRow({ turnId: review.turnId, at: new Date(), event });
    await transaction.timeline.createMany({ data: { sessionId, ...entry } });
  }, TRANSACTION_LIMITS);
}

export const toReview = (row: ReviewRow): Review => ({
  id: row.id,
  sessionId: row.sessionId,
  turnId: row.turnId,
  item: parseReviewItem(row.item),
  createdAt: row.createdAt,
  remindAt: row.remindAt ?? undefined,
  expiresAt: row.expiresAt ?? undefined,
  decision: row.decision === null ? undefined : parseDecision(row.decision),
});

export async function findReview({ prisma }: Store, id: string): Promise<Review | undefined> {
  const row = await prisma.review.findUnique({ where: { id } });
  return row ? toReview(row) : undefined;
}

/** Oldest first. */
export async function listReviews(
  { prisma, log }: Reader,
  { decided, ids, ...where }: { decided?: boolean; sessionId?: string; turnId?: string; ids?: string[] },
): Promise<Review[]> {
  const decision = decided === undefined ? undefined : decided ? { not: null } : null;
  const rows = await prisma.review.findMany({
    where: { ...where, decision, id: ids && { in: ids } },
    orderBy: { createdAt: 'asc' },
  });
  return readEach(log, rows, toReview).values;
}

/** The tool requests that are open in a session or in its sub-agents. */
export async function openRequestsOf({ prisma, log }: Reader, sessionId: string): Promise<Review[]> {
  const rows = await prisma.review.findMany({
    where: { decision: null, session: { OR: [{ id: sessionId }, { parentId: sessionId }] } },
  });
  return readEach(log, rows, toReview).values.filter(({ item }) => item.subject.kind === 'tool');
}

/** Makes a session due if a call in it, or in one of its sub-agents, waits for approval. Gives whether one does. */
export async function makeDueIfAsking({ prisma }: Store, sessionId: string): Promise<boolean> {
  const asking = sql`
    SELECT FROM session AS own JOIN turn ON turn.session_id = own.id
    WHERE ${sessionId} IN (own.id, own.parent_id) AND turn.state <> 'ended' AND turn.waiting_for = 'approval'`;
  return (await prisma.$executeRaw(makeDue(sessionId, asking))) > 0;
}

/** Changes an item and its card, in the caller's transaction. A decided one is left alone, or it would get its buttons back. */
export async function amendReview({ prisma }: Reader, id: string, item: ReviewItem, edits: NewPart[]): Promise<void> {
  const { count } = await prisma.review.updateMany({
    where: { id, decision: null },
    data: { item: JSON.stringify(item) },
  });
  if (count > 0) await queuePartsIn(prisma, edits);
}

/** The open reviews whose reminder or expiry has come. A reminder that is still to come goes first. */
export async function overdueReviewIds({ prisma }: Store, limit: number): Promise<string[]> {
  const rows = await queryRows(
    prisma,
    idRow,
    sql`
    SELECT id FROM review WHERE decision IS NULL AND coalesce(remind_at, expires_at) <= now()
    ORDER BY created_at LIMIT ${limit}`,
  );
  return rows.map(({ id }) => id);
}

export async function putOffSweep({ prisma }: Store, id: string, ms: number): Promise<void> {
  await prisma.review.updateMany({ where: { id }, data: { remindAt: new Date(Date.now() + ms) } });
}

/** After any other decision the turn ends at once. */
const RESUMING: Decision['action'][] = ['revise', 'rejudge', 'allow', 'pick', 'deny', 'happened', 'did_not_happen'];

/** Puts the signs of work back on the last message of the chat turn that waits for a review. */
async function resumeSigns(transaction: Prisma.TransactionClient, review: Review, resumedAt: Date): Promise<void> {
  const turn = await transaction.turn.findFirst({
    where: { id: review.turnId, reviewId: review.id, trigger: 'chat' },
    select: { sessionId: true, lastSeq: true },
  });
  if (!turn?.lastSeq) return;
  await transaction.inbox.updateMany({
    where: { sessionId: turn.sessionId, seq: turn.lastSeq, busy: false },
    data: { busy: true, resumedAt, noteSince: null, noteId: null },
  });
}

/**
 * Records a review's one decision, settles its receipt if it is about an effect, queues `parts` and makes the session
 * due. Gives false, and does none of it, if the review was decided before.
 */
export function recordDecision(
  { prisma }: Store,
  review: Review,
  decision: Decision,
  parts: NewPart[],
): Promise<boolean> {
  const { id, sessionId, turnId } = review;
  const { subject } = review.item;
  return prisma.$transaction(async (transaction) => {
    // A commit that amends the review locks its session first, so the same order here rules out a deadlock.
    await transaction.$executeRaw`SELECT FROM session WHERE id = ${sessionId} FOR NO KEY UPDATE`;
    const now = await databaseNow(transaction);
    const { count } = await transaction.review.updateMany({
      where: { id, decision: null },
      data: { decision: JSON.stringify(decision), decidedAt: now },
    });
    if (count === 0) return false;
    await makeDueIn(transaction, sessionId);
    if (RESUMING.includes(decision.action) && !review.item.quiet) await resumeSigns(transaction, review, now);
    if (subject.kind === 'effect') {
      const where = { operationId: subject.operationId, state: 'prepared' };
      await transaction.receipt.updateMany({ where, data: { state: decision.action } });
    }
    await queuePartsIn(transaction, parts);
    const entry = toTimelineRow({ turnId, at: new Date(), event: { type: 'decision', reviewId: id, decision } });
    await transaction.timeline.createMany({ data: { sessionId, ...entry } });
    return true;
  }, TRANSACTION_LIMITS);
}

export function recordReminder({ prisma }: Store, { id }: Review, parts: NewPart[]): Promise<void> {
  return prisma.$transaction(async (transaction) => {
    const where = { id, decision: null, remindAt: { not: null } };
    const { count } = await transaction.review.updateMany({ where, data: { remindAt: null } });
    if (count > 0) await queuePartsIn(transaction, parts);
  }, TRANSACTION_LIMITS);
}

/** Leaves a review open but lets its turn end, since the passing of time settles no effect. */
export function recordOverdue({ prisma }: Store, { id, sessionId }: Review): Promise<void> {
  return prisma.$transaction(async (transaction) => {
    const where = { id, expiresAt: { not: null } };
    const { count } = await transaction.review.updateMany({ where, data: { remindAt: null, expiresAt: null } });
    if (count > 0) await makeDueIn(transaction, sessionId);
  }, TRANSACTION_LIMITS);
}
