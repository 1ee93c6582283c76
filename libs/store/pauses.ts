import { z } from 'zod';
import { callAll } from './lines.js';
import { inMs, queryRows, sql } from './sql.js';
import type { Store } from './store.js';

// A circuit breaker for each model, which the whole fleet shares.

/** The line of the turns that wait for any model. */
export const PROVIDER_LINE = 'provider';

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;
/** How long the others wait for news of the one call that is let through. */
const TRIAL_MS = 5000;

/** Pauses a model for at least `leastMs`. A failure that `counts` doubles the pause. */
export async function pauseModel(
  { prisma }: Store,
  model: string,
  { counts, leastMs }: { counts: boolean; leastMs: number },
): Promise<void> {
  const failures = sql`least(model_pause.failures + ${counts ? 1 : 0}, 10)`;
  await prisma.$executeRaw`
    INSERT INTO model_pause (model, failures, until) VALUES (${model}, 0, ${inMs(Math.max(FIRST_PAUSE_MS, leastMs))})
    ON CONFLICT (model) DO UPDATE SET failures = ${failures}, until = greatest(
      excluded.until,
      now() + least(${LONGEST_PAUSE_MS}::float8, ${FIRST_PAUSE_MS}::float8 * 2 ^ ${failures}) * interval '1 millisecond',
      CASE WHEN model_pause.until > ${inMs(TRIAL_MS)} THEN model_pause.until END
    )`;
}

const pauseRow = z.object({ isTrial: z.boolean(), leftMs: z.number() });

/** `open`: the model has no pause. `trial`: its pause is over, and this caller alone may try it. */
export type Clearance = 'open' | 'trial' | { pausedForMs: number };

export async function askToCall({ prisma }: Store, model: string): Promise<Clearance> {
  const [row] = await queryRows(
    prisma,
    pauseRow,
    sql`
    WITH trial AS (
      UPDATE model_pause SET until = ${inMs(TRIAL_MS)} WHERE model = ${model} AND until <= now() RETURNING model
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
