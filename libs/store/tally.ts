import { inMs } from './sql.js';
import type { Store } from './store.js';

/** Counts one more occurrence. The count starts again `windowMs` after the first, and `window` tells windows apart. */
export async function tally(
  { prisma }: Store,
  key: string,
  windowMs: number,
): Promise<{ count: number; window: number }> {
  const [row] = await prisma.$queryRaw<{ count: number; until: Date }[]>`
    INSERT INTO tally (key, count, until) VALUES (${key}, 1, ${inMs(windowMs)})
    ON CONFLICT (key) DO UPDATE SET
      count = CASE WHEN tally.until > now() THEN tally.count + 1 ELSE 1 END,
      until = CASE WHEN tally.until > now() THEN tally.until ELSE excluded.until END
    RETURNING count, until`;
  if (!row) throw new Error('Counting gave no result');
  return { count: row.count, window: row.until.getTime() };
}

export async function dropOldTallies({ prisma }: Store): Promise<void> {
  await prisma.$executeRaw`DELETE FROM tally WHERE until < now()`;
}
