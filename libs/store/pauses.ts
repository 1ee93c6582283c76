import { z } from 'zod';
import { callAll } from './lines.js';
import { inMs, queryRows, type Sql, sql } from './sql.js';
import type { Store } from './store.js';

// A circuit breaker for each model, which the whole fleet shares.

/** The line of the turns that wait for any model. */
export const PROVIDER_LINE = 'provider';

const STEP_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;
/** The longest that the others wait for news of the one call that is let through. */
const TRIAL_MS = 5000;

/** The end of a pause after this many failures, if it may last `mostMs`. */
const endAfter = (failures: Sql, mostMs: number): Sql => sql`
  now() + least(${mostMs}::float8, ${STEP_MS}::float8 * greatest(${failures}, 1)) * interval '1 millisecond'`;

/** Pauses a model, as befits at least this many `failures` in a row, and for at least `retryAfterMs`. */
export async function pauseModel(
  { prisma }: Store,
  model: string,
  { failures, retryAfterMs }: { failures: number; retryAfterMs: number },
): Promise<void> {
  await prisma.$executeRaw`
    INSERT INTO model_pause (model, failures, until)
    VALUES (${model}, ${failures}, greatest(${inMs(retryAfterMs)}, ${endAfter(sql`${failures}::int`, LONGEST_PAUSE_MS)}))
    ON CONFLICT (model) DO UPDATE
    SET failures = greatest(model_pause.failures, excluded.failures), until = greatest(model_pause.until, excluded.until)`;
}

const pauseRow = z.object({ isTrial: z.boolean(), failures: z.number(), leftMs: z.number() });

/** The model is paused, but this caller may try whether it is back. */
export interface Trial {
  /** How many trials have failed before. Those that run side by side count as one. */
  failures: number;
}

/**
 * Gives nothing if the model has no pause. The failure that began a pause may have been its request's fault, so at first
 * every caller who has not failed yet gets a trial.
 */
export async function askToCall(
  { prisma }: Store,
  model: string,
  hasFailed: boolean,
): Promise<Trial | { pausedForMs: number } | undefined> {
  const [row] = await queryRows(
    prisma,
    pauseRow,
    sql`
    WITH trial AS (
      UPDATE model_pause SET until = ${endAfter(sql`failures`, TRIAL_MS)}
      WHERE model = ${model} AND (until <= now() OR (failures = 0 AND NOT ${hasFailed}))
      RETURNING model
    )
    SELECT EXISTS (SELECT FROM trial) AS "isTrial", failures, (extract(epoch FROM until - now()) * 1000)::float8 AS "leftMs"
    FROM model_pause WHERE model = ${model}`,
  );
  return row && (row.isTrial ? { failures: row.failures } : { pausedForMs: Math.max(0, row.leftMs) });
}

/** Ends a model's pause, and wakes the turns that wait. */
export async function resumeModel({ prisma }: Store, model: string): Promise<void> {
  await prisma.$executeRaw`
    WITH resumed AS (DELETE FROM model_pause WHERE model = ${model}) ${callAll(PROVIDER_LINE)}`;
}
