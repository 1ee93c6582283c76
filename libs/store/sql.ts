import { z } from 'zod';
import { Prisma } from './generated/client.js';

export const sql = Prisma.sql;
export type Sql = Prisma.Sql;

/** Pieces of a statement, one after another. There must be at least one. */
export const joined = (pieces: readonly Sql[], between = ' '): Sql => Prisma.join(pieces, between);

/**
 * The database's clock is the only one that decides a lease or a deadline. A column would round to the nearest
 * millisecond, and so could put what ends now in the future.
 */
export const inMs = (ms: number): Sql =>
  sql`date_trunc('milliseconds', now() + ${ms}::float8 * interval '1 millisecond')`;

/** Runs a raw query, and checks each of its rows. */
export async function queryRows<Row>(
  client: Prisma.TransactionClient,
  row: z.ZodType<Row>,
  query: Sql,
): Promise<Row[]> {
  const rows = await client.$queryRaw<unknown[]>(query);
  return rows.map((each) => row.parse(each));
}

/** Checks each of the rows that `Statements` gives. */
export const checked = async <Row>(row: z.ZodType<Row>, rows: Promise<unknown[]>): Promise<Row[]> =>
  (await rows).map((each) => row.parse(each));

export const idRow = z.object({ id: z.string() });

const clockRow = z.object({ now: z.date() });

/** Reads that clock for Prisma's query API, which cannot name it in a query. */
export async function databaseNow(client: Prisma.TransactionClient): Promise<Date> {
  const [row] = await queryRows(client, clockRow, sql`SELECT now()`);
  if (!row) throw new Error('The database did not tell the time');
  return row.now;
}

/** For `$transaction`. Prisma's own limits of a few seconds are too short for a busy pool. */
export const TRANSACTION_LIMITS = { maxWait: 30_000, timeout: 30_000 };
