import { z } from 'zod';
import { runningAt } from './due.js';
import { databaseNow, inMs, queryRows, sql } from './sql.js';
import type { Store } from './store.js';

/** The line of the turns that have given up their lanes to others. */
export const LANE_LINE = 'lane';

/** Even with lanes to spare, a session is queued for a moment. */
const NOTICEABLE_MS = 250;

const overRow = z.object({ isOver: z.boolean() });

/** Whether someone is waiting for a lane who holds at least two fewer than the principal of this session does. */
export async function isOverFairShare({ prisma }: Store, sessionId: string): Promise<boolean> {
  const [row] = await queryRows(
    prisma,
    overRow,
    sql`
    WITH share AS (
      SELECT count(*) FILTER (WHERE lease_until > now()) AS lanes, bool_or(id = ${sessionId}) AS is_own,
        bool_or(lease_until IS NULL AND due_at < ${inMs(-NOTICEABLE_MS)}) AS waits
      FROM session WHERE due_at IS NOT NULL GROUP BY principal
    )
    SELECT EXISTS (
      SELECT FROM share AS own, share AS other WHERE own.is_own AND other.waits AND other.lanes + 2 <= own.lanes
    ) AS "isOver"`,
  );
  return row?.isOver ?? false;
}

export async function countLiveLeases({ prisma }: Store): Promise<number> {
  return prisma.session.count({ where: runningAt(await databaseNow(prisma)) });
}
