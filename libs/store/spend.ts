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

const balanceRow = z.object({
  key: z.string(),
  usd: z.number(),
  tokens: z.number(),
  reserved_usd: z.number(),
  reserved_tokens: z.number(),
});

const balancesSql = (keys: string[]): Sql => sql`
  WITH live AS (
    SELECT budget_keys, usd, tokens FROM reservation JOIN session
      ON session.id = session_id AND session.epoch = reservation.epoch AND lease_until > now()
  )
  SELECT budget_key AS key, usd, tokens,
    (SELECT coalesce(sum(live.usd), 0) FROM live WHERE budget_key = ANY (budget_keys)) AS reserved_usd,
    (SELECT coalesce(sum(live.tokens), 0) FROM live WHERE budget_key = ANY (budget_keys)) AS reserved_tokens
  FROM spend WHERE budget_key = ANY (${keys}::text[])`;

const toBalance = ({ key, usd, tokens, reserved_usd, reserved_tokens }: z.infer<typeof balanceRow>): Balance => ({
  key,
  spent: { usd, tokens },
  reserved: { usd: reserved_usd, tokens: reserved_tokens },
});

/** Only the budgets that have been used. */
export const readBalances = async ({ prisma }: Store, keys: string[]): Promise<Balance[]> =>
  (await queryRows(prisma, balanceRow, balancesSql(keys))).map(toBalance);

/**
 * Locks the budgets, shows `decide` their balances, and reserves the amount that it names, if it names one. Whatever
 * was still reserved under this id is given back first.
 */
export function reserve<Decided extends { amount?: Spend }>(
  { prisma }: Store,
  { sessionId, epoch }: SessionLease,
  { id, keys }: { id: string; keys: string[] },
  decide: (balances: Balance[]) => Decided,
): Promise<Decided> {
  return prisma.$transaction(async (transaction) => {
    // In one order, so that two workers never wait for each other. The next statement then sees all earlier holders.
    await transaction.$executeRaw`
        WITH given_back AS (DELETE FROM reservation WHERE id = ${id})
        INSERT INTO spend (budget_key, usd, tokens) SELECT key, 0, 0 FROM unnest(${keys}::text[]) AS key
        ORDER BY key ON CONFLICT (budget_key) DO UPDATE SET usd = spend.usd`;
    const decided = decide((await queryRows(transaction, balanceRow, balancesSql(keys))).map(toBalance));
    if (decided.amount) {
      await transaction.reservation.create({ data: { id, budgetKeys: keys, sessionId, epoch, ...decided.amount } });
    }
    return decided;
  }, TRANSACTION_LIMITS);
}

export const budgetLine = (key: string): string => `budget ${key}`;

/** Wakes the turn that has waited longest for any of these budgets. */
export async function callNextSpender({ prisma }: Store, keys: string[]): Promise<void> {
  await prisma.$executeRaw(callNext(keys.map(budgetLine)));
}

/** Charges what a call really cost, cuts its reservation down to what is `kept`, and queues any `warnings`. */
export async function settle(
  store: Store,
  { id, keys }: { id: string; keys: string[] },
  { cost, kept }: { cost: Spend; kept: Spend },
  warnings: NewPart[],
): Promise<void> {
  const isKept = kept.usd > 0 || kept.tokens > 0;
  await store.prisma.$executeRaw`
    WITH cut AS (UPDATE reservation SET usd = ${kept.usd}, tokens = ${kept.tokens} WHERE id = ${id} AND ${isKept}),
    released AS (DELETE FROM reservation WHERE id = ${id} AND NOT ${isKept}),
    warned AS (${insertParts(warnings, sql`SELECT`)})
    INSERT INTO spend (budget_key, usd, tokens)
    SELECT key, ${cost.usd}, ${cost.tokens} FROM unnest(${keys}::text[]) AS key ORDER BY key
    ON CONFLICT (budget_key) DO UPDATE SET usd = spend.usd + excluded.usd, tokens = spend.tokens + excluded.tokens`;
  await callNextSpender(store, keys);
}

/** A reservation counts for nothing once its lease has ended. This only takes their rows away. */
export async function dropDeadReservations({ prisma }: Store): Promise<void> {
  await prisma.$executeRaw`
    DELETE FROM reservation WHERE NOT EXISTS (
      SELECT FROM session WHERE session.id = session_id AND session.epoch = reservation.epoch AND lease_until > now()
    )`;
}
