import { Prisma } from './generated/client.js';

export const sql = Prisma.sql;
export type Sql = Prisma.Sql;

/** The database's clock is the only one that decides a lease or a deadline. */
export const inMs = (ms: number): Sql => sql`now() + ${ms}::float8 * interval '1 millisecond'`;
