import { z } from 'zod';
import { callAll } from './lines.js';
import { inMs, queryRows, type Sql, sql } from './sql.js';
import type { Store } from './store.js';

// A circuit breaker for each model, which the whole fleet shares.

/** The line of the turns that wait for any model. */
export const PROVIDER_LINE = 'provider';

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;
/** The longest that the others wait for news of the one call that is let through. */
const TRIAL_MS = 5000;

/** The end of a pause after this many failures, if it may last `mostMs`. */
const endAfter = (failures: Sql, mostMs: number): Sql => sql`
  now() + least(${mostMs}::float8, ${FIRST_PAUSE_MS}::float8 * 2 ^ ${failures}) * interval '1 millisecond'`;

/** Pauses a model. A failure that `counts` doubles the pause, and the provider's own `retryAfterMs` counts as one. */
export async function pauseModel(
  { prisma }: Store,
  model: string,
  { counts, retryAfterMs }: { counts: boolean; retryAfterMs: number },
): Promise<void> {
  const failures = sql`least(greatest(model_pause.failures + ${counts ? 1 : 0}, excluded.failures), 10)`;
  await prisma.$executeRaw`
    INSERT INTO model_pause (model, failures, until)
    VALUES (${model}, ${retryAfterMs > 0 ? 1 : 0}, ${inMs(Math.max(FIRST_PAUSE_MS, retryAfterMs))})
    ON CONFLICT (model) DO UPDATE SET failures = ${failures},
      until = greatest(model_pause.until, excluded.until, ${endAfter(failures, LONGEST_PAUSE_MS)})`;
}

const pauseRow = z.object({ isTrial: z.boolean(), leftMs: z.number() });

/** `open`: the model has no pause. `trial`: it has one, but this caller may try whether it is back. */
export type Clearance = 'open' | 'trial' | { pausedForMs: number };

/** The first failure may have been its request's fault, so a caller who has not failed yet is let through after it. */
export async function askToCall({ prisma }: Store, model: string, hasFailed: boolean): Promise<Clearance> {
  const [row] = await queryRows(
    prisma,
    pauseRow,
    sql`
    WITH trial AS (
      UPDATE model_pause SET until = ${endAfter(sql`failures`, TRIAL_MS)}
      WHERE model = ${model} AND (until <= now() OR (failures = 0 AND NOT ${hasFailed}))
      RETURNING model
    )
    SELECT EXISTS (SELECT FROM trial) AS "isTrial", (extract(epoch FROM until - now()) * 1000)::float8 AS "leftMs"
    FROM model_pause WHERE model = ${model}`,
  );
  if (!row) return 'open';
  return row.isTrial ? 'trial' : { pausedForMs: Math.max(0, row.leftMs) };
}

/** Ends a model's pause, and wakes the turns that wait. */
export async function resumeModel({ prisma }: Store, model: string): Promise<void> {
  await prisma.$executeRaw`
    WITH resumed AS (DELETE FROM model_pause WHERE model = ${model}) ${callAll(PROVIDER_LINE)}`;
}
