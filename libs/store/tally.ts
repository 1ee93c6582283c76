import { z } from 'zod';
import { databaseNow, inMs, queryRows, sql } from './sql.js';
import type { Store } from './store.js';

const tallyRow = z.object({ count: z.number(), until: z.date() });

/** Counts one more occurrence. The count starts again `windowMs` after the first, and `window` tells windows apart. */
export async function tally(
  { prisma }: Store,
  key: string,
  windowMs: number,
): Promise<{ count: number; window: number }> {
  const [row] = await queryRows(
    prisma,
    tallyRow,
    sql`
    INSERT INTO tally (key, count, until) VALUES (${key}, 1, ${inMs(windowMs)})
    ON CONFLICT (key) DO UPDATE SET
      count = CASE WHEN tally.until > now() THEN tally.count + 1 ELSE 1 END,
      until = CASE WHEN tally.until > now() THEN tally.until ELSE excluded.until END
    RETURNING count, until`,
  );
  if (!row) throw new Error('Counting gave no result');
  return { count: row.count, window: row.until.getTime() };
}

export async function dropOldTallies({ prisma }: Store): Promise<void> {
  await prisma.tally.deleteMany({ where: { until: { lt: await databaseNow(prisma) } } });
}
