import type { Prisma } from './generated/client.js';
import { type Sql, sql } from './sql.js';

// A session is due while it may have work. A due session is running if a live lease holds it, and queued otherwise.

export const runningAt = (now: Date): Prisma.SessionWhereInput => ({ dueAt: { not: null }, leaseUntil: { gt: now } });

export const queuedAt = (now: Date): Prisma.SessionWhereInput => ({
  dueAt: { not: null },
  OR: [{ leaseUntil: null }, { leaseUntil: { lte: now } }],
});

/** `queuedAt`, by the database's clock. */
export const IS_CLAIMABLE: Sql = sql`due_at IS NOT NULL AND (lease_until IS NULL OR lease_until <= now())`;

/** A statement that makes a session due, by the database's clock, if the query `when` gives a row. */
export const makeDue = (sessionId: string, when: Sql): Sql => sql`
  UPDATE session SET events = events + 1, due_at = coalesce(due_at, now()) WHERE id = ${sessionId} AND EXISTS (${when})`;

export async function makeDueIn(transaction: Prisma.TransactionClient, sessionId: string): Promise<void> {
  await transaction.$executeRaw(makeDue(sessionId, sql`SELECT`));
}
