import { z } from 'zod';
import type { Platform } from '../../core/address.js';
import { queryRows, type Sql, sql } from '../sql.js';
import type { Store } from '../store.js';
import { type Scope, within } from './scope.js';

/** Steps of `stepMs` each, counted from 0 at `from`. */
export interface Steps {
  from: Date;
  stepMs: number;
}

/** Of the turns that began in one step. `held` is those that are held now, and `wasHeld` those that ever were. */
export type TurnFigures = z.infer<typeof figuresRow>;

const figuresRow = z.object({
  step: z.number(),
  answered: z.number(),
  undelivered: z.number(),
  held: z.number(),
  rejected: z.number(),
  stopped: z.number(),
  silent: z.number(),
  shadowed: z.number(),
  declined: z.number(),
  handed_over: z.number(),
  wasHeld: z.number(),
  usd: z.number(),
  tokens: z.number(),
});

const waitRow = z.object({ step: z.number(), ms: z.number() });

const stepOf = (column: Sql, { from, stepMs }: Steps): Sql =>
  sql`floor((date_part('epoch', ${column}) * 1000 - ${from.getTime()}::float8) / ${stepMs}::float8)::int`;

export const turnFigures = ({ prisma }: Store, scope: Scope, steps: Steps): Promise<TurnFigures[]> =>
  queryRows(
    prisma,
    figuresRow,
    sql`
    SELECT ${stepOf(sql`started_at`, steps)} AS step,
      count(*) FILTER (WHERE outcome = 'answered' AND delivery IS DISTINCT FROM 'failed')::int AS answered,
      count(*) FILTER (WHERE outcome = 'answered' AND delivery = 'failed')::int AS undelivered,
      count(*) FILTER (WHERE outcome = 'held')::int AS held,
      count(*) FILTER (WHERE outcome = 'rejected')::int AS rejected, count(*) FILTER (WHERE outcome = 'stopped')::int AS stopped,
      count(*) FILTER (WHERE outcome = 'silent')::int AS silent, count(*) FILTER (WHERE outcome = 'shadowed')::int AS shadowed,
      count(*) FILTER (WHERE outcome = 'declined')::int AS declined,
      count(*) FILTER (WHERE outcome = 'handed_over')::int AS handed_over,
      count(*) FILTER (WHERE was_held)::int AS "wasHeld", sum(usd + delegated_usd) AS usd,
      sum(tokens + delegated_tokens) AS tokens
    FROM turn
    WHERE started_at >= ${steps.from}::timestamptz AND trigger <> 'delegation' AND ${within(scope)}
    GROUP BY 1`,
  );

/** The median wait of the reviews that were opened in each step. One that is still open counts with its age. */
export const reviewWaits = ({ prisma }: Store, scope: Scope, steps: Steps): Promise<{ step: number; ms: number }[]> =>
  queryRows(
    prisma,
    waitRow,
    sql`
    SELECT ${stepOf(sql`created_at`, steps)} AS step,
      percentile_cont(0.5) WITHIN GROUP (ORDER BY date_part('epoch', coalesce(decided_at, now()) - created_at) * 1000) AS ms
    FROM review JOIN turn ON turn.id = turn_id
    WHERE created_at >= ${steps.from}::timestamptz AND ${within(scope)}
    GROUP BY 1`,
  );

/** An answer may be held for a day, and its sends retried for longer than that, before it counts as undelivered. */
const UNDELIVERED_MS = 4 * 86_400_000;
/** A part that has just been sent again is not late, however long ago it was first queued. */
const RESEND_MS = 60_000;

export interface DeliveryTrouble {
  /** When the oldest part that has yet to be sent was queued. */
  unsentSince?: Date;
  /** When the first of the recent undelivered answers was ready. */
  refusedSince?: Date;
}

/** Only the parts for `platforms` count as unsent. What waits for a messenger that is down or off is not late. */
export async function deliveryTrouble({ prisma }: Store, platforms: Platform[], now: Date): Promise<DeliveryTrouble> {
  const ago = (ms: number): Date => new Date(now.getTime() - ms);
  const [unsent, refused] = await Promise.all([
    prisma.outbox.aggregate({
      where: {
        platform: { in: platforms },
        state: { in: ['pending', 'sending'] },
        OR: [{ resentAt: null }, { resentAt: { lt: ago(RESEND_MS) } }],
      },
      _min: { createdAt: true },
    }),
    prisma.turn.aggregate({
      where: { startedAt: { gt: ago(UNDELIVERED_MS) }, delivery: 'failed' },
      _min: { endedAt: true },
    }),
  ]);
  return { unsentSince: unsent._min.createdAt ?? undefined, refusedSince: refused._min.endedAt ?? undefined };
}
