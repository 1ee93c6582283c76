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
/** A call that takes this long to fail has hung. */
export const HANG_MS = 20_000;
/**
 * A trial of a model that hangs would hold a lane and an asker for minutes, so its pause is left for the monitor to end.
 * This is longer than the monitor takes between two calls.
 */
const HANG_PAUSE_MS = 120_000;

/** The end of a pause after this many failures, if it may last `mostMs`. */
const endAfter = (failures: Sql, mostMs: number): Sql => sql`
  now() + least(${mostMs}::float8, ${STEP_MS}::float8 * greatest(${failures}, 1)) * interval '1 millisecond'`;

export interface Failure {
  /** At least this many have come in a row. */
  failures: number;
  retryAfterMs: number;
  tookMs: number;
}

/** Pauses a model, as befits its failures, and for at least `retryAfterMs`. */
export async function pauseModel(
  { prisma }: Store,
  model: string,
  { failures, retryAfterMs, tookMs }: Failure,
): Promise<void> {
  const leastMs = Math.max(retryAfterMs, tookMs >= HANG_MS ? HANG_PAUSE_MS : 0);
  await prisma.$executeRaw`
    INSERT INTO model_pause AS pause (model, failures, until, early_trial_at, took_ms)
    VALUES (
      ${model}, ${failures}, greatest(${inMs(leastMs)}, ${endAfter(sql`${failures}::int`, LONGEST_PAUSE_MS)}),
      ${inMs(retryAfterMs)}, ${tookMs}
    )
    ON CONFLICT (model) DO UPDATE SET
      failures = greatest(pause.failures, excluded.failures),
      until = greatest(pause.until, excluded.until),
      early_trial_at = greatest(pause.early_trial_at, excluded.early_trial_at),
      took_ms = greatest(pause.took_ms, excluded.took_ms)`;
}

const HAS_HUNG: Sql = sql`took_ms >= ${HANG_MS}`;

const pauseRow = z.object({
  isTrial: z.boolean(),
  isEarly: z.boolean(),
  hasHung: z.boolean(),
  failures: z.number(),
  leftMs: z.number(),
});

/** The model is paused, but this caller may try whether it is back. */
export interface Trial {
  /** How many failures to report if it fails. Trials that run side by side count as one, and an early one as none. */
  failures: number;
}

export interface Caller {
  /** A call of theirs has failed in this outage. */
  hasFailed: boolean;
  /** They have not waited in this outage, and would have to now, since they have no other model. */
  mayTryEarly: boolean;
}

/**
 * Gives nothing if the model has no pause. The failure that began a pause may have been its request's fault, so at first
 * every caller who has not failed yet gets a trial. After that, one does when the pause ends. So that nobody sits out a
 * pause whose outage is over, there is also an early trial, at most one a second.
 */
export async function askToCall(
  { prisma }: Store,
  model: string,
  { hasFailed, mayTryEarly }: Caller,
): Promise<Trial | { pausedForMs: number } | undefined> {
  const isDue = sql`(until <= now() OR (failures = 0 AND NOT ${hasFailed} AND NOT ${HAS_HUNG}))`;
  const [row] = await queryRows(
    prisma,
    pauseRow,
    sql`
    WITH trial AS (
      UPDATE model_pause SET
        until = CASE WHEN ${isDue} THEN ${endAfter(sql`failures`, TRIAL_MS)} ELSE until END,
        early_trial_at = CASE
          WHEN ${isDue} THEN early_trial_at ELSE now() + greatest(${STEP_MS}::int, took_ms) * interval '1 millisecond'
        END
      WHERE model = ${model} AND (${isDue} OR (${mayTryEarly} AND early_trial_at <= now()))
      RETURNING model
    )
    SELECT EXISTS (SELECT FROM trial) AS "isTrial", NOT ${isDue} AS "isEarly", ${HAS_HUNG} AS "hasHung", failures,
      (extract(epoch FROM until - now()) * 1000)::float8 AS "leftMs"
    FROM model_pause WHERE model = ${model}`,
  );
  if (!row) return undefined;
  if (row.isTrial) return { failures: row.isEarly ? 0 : row.failures + 1 };
  // The monitor may end it at any moment, so no turn is to give up for its length.
  return { pausedForMs: row.hasHung ? 0 : Math.max(0, row.leftMs) };
}

async function resume({ prisma }: Store, which: Sql): Promise<void> {
  await prisma.$executeRaw`
    WITH resumed AS (DELETE FROM model_pause WHERE ${which} RETURNING model)
    ${callAll(PROVIDER_LINE, sql`SELECT FROM resumed`)}`;
}

/** Ends a model's pause, and wakes the turns that wait. */
export const resumeModel = (store: Store, model: string): Promise<void> => resume(store, sql`model = ${model}`);

/** As `resumeModel`, but only if it has hung. Any other pause may be for a `Retry-After`, which one success does not undo. */
export const resumeHungModel = (store: Store, model: string): Promise<void> =>
  resume(store, sql`model = ${model} AND ${HAS_HUNG}`);

/** Keeps a model paused that has hung, and is still unavailable. */
export async function prolongHang({ prisma }: Store, model: string): Promise<void> {
  await prisma.$executeRaw`
    UPDATE model_pause SET until = greatest(until, ${inMs(HANG_PAUSE_MS)}) WHERE model = ${model} AND ${HAS_HUNG}`;
}
