import { insertParts } from './outbox.js';
import type { NewPart, Spend } from './records.js';
import type { SessionLease } from './sessions.js';
import { type Sql, sql } from './sql.js';
import type { Store } from './store.js';

export interface Balance {
  account: string;
  spent: Spend;
  /** By calls that are under way. */
  reserved: Spend;
}

interface BalanceRow extends Spend {
  account: string;
  reserved_usd: number;
  reserved_tokens: number;
}

const balancesSql = (accounts: string[]): Sql => sql`
  WITH live AS (
    SELECT accounts, usd, tokens FROM reservation JOIN session
      ON session.id = session_id AND session.epoch = reservation.epoch AND lease_until > now()
  )
  SELECT account, usd, tokens,
    (SELECT coalesce(sum(live.usd), 0) FROM live WHERE account = ANY (accounts)) AS reserved_usd,
    (SELECT coalesce(sum(live.tokens), 0) FROM live WHERE account = ANY (accounts)) AS reserved_tokens
  FROM spend WHERE account = ANY (${accounts}::text[])`;

const toBalance = ({ account, usd, tokens, reserved_usd, reserved_tokens }: BalanceRow): Balance => ({
  account,
  spent: { usd, tokens },
  reserved: { usd: reserved_usd, tokens: reserved_tokens },
});

/** Only the accounts that have been used. */
export const readBalances = async ({ prisma }: Store, accounts: string[]): Promise<Balance[]> =>
  (await prisma.$queryRaw<BalanceRow[]>(balancesSql(accounts))).map(toBalance);

/** Locks the accounts, shows `decide` their balances, and reserves the amount that it names, if it names one. */
export function reserve<Decided extends { amount?: Spend }>(
  { prisma }: Store,
  { sessionId, epoch }: SessionLease,
  { id, accounts }: { id: string; accounts: string[] },
  decide: (balances: Balance[]) => Decided,
): Promise<Decided> {
  return prisma.$transaction(
    async (transaction) => {
      // In one order, so that two workers never wait for each other. The next statement then sees all earlier holders.
      await transaction.$executeRaw`
        INSERT INTO spend (account, usd, tokens) SELECT account, 0, 0 FROM unnest(${accounts}::text[]) AS account
        ORDER BY account ON CONFLICT (account) DO UPDATE SET usd = spend.usd`;
      const decided = decide((await transaction.$queryRaw<BalanceRow[]>(balancesSql(accounts))).map(toBalance));
      if (decided.amount) {
        await transaction.reservation.create({ data: { id, accounts, sessionId, epoch, ...decided.amount } });
      }
      return decided;
    },
    { maxWait: 30_000, timeout: 30_000 },
  );
}

/** Replaces a reservation with what the call really cost, and queues any `warnings`. */
export async function settle(
  { prisma }: Store,
  { id, accounts }: { id: string; accounts: string[] },
  cost: Spend,
  warnings: NewPart[],
): Promise<void> {
  await prisma.$executeRaw`
    WITH released AS (DELETE FROM reservation WHERE id = ${id}),
    warned AS (${insertParts(warnings, sql`SELECT`)})
    INSERT INTO spend (account, usd, tokens)
    SELECT account, ${cost.usd}, ${cost.tokens} FROM unnest(${accounts}::text[]) AS account ORDER BY account
    ON CONFLICT (account) DO UPDATE SET usd = spend.usd + excluded.usd, tokens = spend.tokens + excluded.tokens`;
}

/** The reservations of workers that died count for nothing. This only takes their rows away. */
export async function dropDeadReservations({ prisma }: Store): Promise<void> {
  await prisma.$executeRaw`
    DELETE FROM reservation WHERE NOT EXISTS (
      SELECT FROM session WHERE session.id = session_id AND session.epoch = reservation.epoch AND lease_until > now()
    )`;
}
