import { z } from 'zod';
import type { SessionLease } from '../core/lease.js';
import { callNext } from './lines.js';
import { insertParts } from './outbox.js';
import type { NewPart, Spend } from './records.js';
import { queryRows, type Sql, sql, TRANSACTION_LIMITS } from './sql.js';
import type { Store } from './store.js';

export interface Balance {
  key: string;
  spent: Spend;
  /** By calls that are under way. */
  reserved: Spend;
}

/** The reservation for one try of a call. */
export interface Hold {
  id: string;
  keys: string[];
  /** What the try is charged if its lease ends before it is settled. */
  owed: Spend;
  /** An earlier reservation of the turn, which is given back first. Whatever it still owes is charged. */
  replaces?: string;
}

const balanceRow = z.object({
  key: z.string(),
  usd: z.number(),
  tokens: z.number(),
  reserved_usd: z.number(),
  reserved_tokens: z.number(),
});

const IS_LIVE: Sql = sql`EXISTS (
  SELECT FROM session WHERE session.id = session_id AND session.epoch = reservation.epoch AND lease_until > now()
)`;

/** Once its lease has ended, a reservation holds nothing, and what it owes counts as spent. */
const balancesSql = (keys: string[]): Sql => sql`
  WITH held AS (SELECT *, ${IS_LIVE} AS is_live FROM reservation WHERE budget_keys && ${keys}::text[])
  SELECT budget_key AS key,
    spend.usd + coalesce(sum(owed_usd) FILTER (WHERE NOT is_live), 0) AS usd,
    spend.tokens + coalesce(sum(owed_tokens) FILTER (WHERE NOT is_live), 0) AS tokens,
    coalesce(sum(held.usd) FILTER (WHERE is_live), 0) AS reserved_usd,
    coalesce(sum(held.tokens) FILTER (WHERE is_live), 0) AS reserved_tokens
  FROM spend LEFT JOIN held ON budget_key = ANY (budget_keys)
  WHERE budget_key = ANY (${keys}::text[]) GROUP BY budget_key`;

const toBalance = ({ key, usd, tokens, reserved_usd, reserved_tokens }: z.infer<typeof balanceRow>): Balance => ({
  key,
  spent: { usd, tokens },
  reserved: { usd: reserved_usd, tokens: reserved_tokens },
});

/** Only the budgets that have been used. */
export const readBalances = async ({ prisma }: Store, keys: string[]): Promise<Balance[]> =>
  (await queryRows(prisma, balanceRow, balancesSql(keys))).map(toBalance);

/** Locks the budgets, shows `decide` their balances, and reserves the amount that it names, if it names one. */
export function reserve<Decided extends { amount?: Spend }>(
  { prisma }: Store,
  { sessionId, epoch }: SessionLease,
  { id, keys, owed, replaces }: Hold,
  decide: (balances: Balance[]) => Decided,
): Promise<Decided> {
  return prisma.$transaction(async (transaction) => {
    // In one order, so that two workers never wait for each other. The next statement then sees all earlier holders.
    await transaction.$executeRaw`
        WITH given_back AS (DELETE FROM reservation WHERE id = ${replaces ?? null} RETURNING owed_usd, owed_tokens)
        INSERT INTO spend (budget_key, usd, tokens)
        SELECT key, coalesce(owed_usd, 0), coalesce(owed_tokens, 0)
        FROM unnest(${keys}::text[]) AS key LEFT JOIN given_back ON true ORDER BY key
        ON CONFLICT (budget_key) DO UPDATE SET usd = spend.usd + excluded.usd, tokens = spend.tokens + excluded.tokens`;
    const decided = decide((await queryRows(transaction, balanceRow, balancesSql(keys))).map(toBalance));
    if (decided.amount) {
      const owing = { owedUsd: owed.usd, owedTokens: owed.tokens };
      await transaction.reservation.create({
        data: { id, budgetKeys: keys, sessionId, epoch, ...decided.amount, ...owing },
      });
    }
    return decided;
  }, TRANSACTION_LIMITS);
}

export const budgetLine = (key: string): string => `budget ${key}`;

/** Wakes the turn that has waited longest for any of these budgets. */
export async function callNextSpender({ prisma }: Store, keys: string[]): Promise<void> {
  await prisma.$executeRaw(callNext(keys.map(budgetLine)));
}

/**
 * Charges what a call really cost, cuts its reservation down to what is `kept`, and queues any `warnings`. If the
 * reservation is gone, what it owed has been charged already.
 */
export async function settle(
  store: Store,
  { id, keys, owed }: Hold,
  { cost, kept }: { cost: Spend; kept: Spend },
  warnings: NewPart[],
): Promise<void> {
  const isKept = kept.usd > 0 || kept.tokens > 0;
  await store.prisma.$executeRaw`
    WITH cut AS (
      UPDATE reservation SET usd = ${kept.usd}, tokens = ${kept.tokens}, owed_usd = 0, owed_tokens = 0
      WHERE id = ${id} AND ${isKept} RETURNING id
    ),
    released AS (DELETE FROM reservation WHERE id = ${id} AND NOT ${isKept} RETURNING id),
    gone AS (SELECT NOT EXISTS (SELECT FROM cut UNION ALL SELECT FROM released) AS is_gone),
    warned AS (${insertParts(warnings, sql`SELECT`)})
    INSERT INTO spend (budget_key, usd, tokens)
    SELECT key,
      ${cost.usd}::float8 - CASE WHEN is_gone THEN ${owed.usd}::float8 ELSE 0 END,
      ${cost.tokens}::float8 - CASE WHEN is_gone THEN ${owed.tokens}::float8 ELSE 0 END
    FROM gone, unnest(${keys}::text[]) AS key ORDER BY key
    ON CONFLICT (budget_key) DO UPDATE SET usd = spend.usd + excluded.usd, tokens = spend.tokens + excluded.tokens`;
  await callNextSpender(store, keys);
}

/** Takes away the reservations whose lease has ended, and books what they owe. No balance changes. */
export async function dropDeadReservations({ prisma }: Store): Promise<void> {
  await prisma.$executeRaw`
    WITH dead AS (DELETE FROM reservation WHERE NOT ${IS_LIVE} RETURNING budget_keys, owed_usd, owed_tokens)
    INSERT INTO spend (budget_key, usd, tokens)
    SELECT key, sum(owed_usd), sum(owed_tokens) FROM dead, unnest(budget_keys) AS key GROUP BY key ORDER BY key
    ON CONFLICT (budget_key) DO UPDATE SET usd = spend.usd + excluded.usd, tokens = spend.tokens + excluded.tokens`;
}
