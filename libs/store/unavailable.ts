import pg from 'pg';
import { z } from 'zod';
import { messageOf } from '../core/errors.js';

/**
 * Prisma's codes for a server that cannot be reached or a transaction that was lost, and those of Postgres for a broken
 * connection, a lack of resources, a shutdown, a failed disk, a standby and a deadlock.
 */
const CODES = /^(P100[128]|P1017|P202[48]|P203[47]|08...|53...|57P0.|58030|25006|25P03|40P01)$/;
/** `pg` gives these no code. */
const MESSAGES = /Connection terminated|Query read timeout|timeout exceeded when trying to connect|is not queryable/;
const SOCKET_KINDS = /^(DatabaseNotReachable|ConnectionClosed|SocketTimeout|TooManyConnections)$/;

const optional = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);
const text = optional(z.string());
const driverError = optional(z.object({ kind: text, originalCode: text }));
const described = z.object({
  name: text,
  message: text,
  code: text,
  syscall: text,
  cause: driverError,
  meta: optional(z.object({ driverAdapterError: z.object({ cause: driverError }) })),
});

/** Whether an error says that the database could not be used just then, whatever was asked of it. */
export function isDatabaseUnavailable(error: unknown): boolean {
  const { name = '', message = '', code = '', syscall, cause, meta } = described.safeParse(error).data ?? {};
  const { kind = '', originalCode = '' } = meta?.driverAdapterError.cause ?? cause ?? {};
  const isSocket = /^E[A-Z_]+$/.test(code) && (name.startsWith('Prisma') || syscall === 'connect');
  return isSocket || CODES.test(code) || CODES.test(originalCode) || SOCKET_KINDS.test(kind) || MESSAGES.test(message);
}

/** Whether Postgres refused a statement for lack of disk, memory or connections. It has then written nothing. */
export function isDatabaseFull(error: unknown): boolean {
  const { code = '', cause, meta } = described.safeParse(error).data ?? {};
  return /^53...$/.test((meta?.driverAdapterError.cause ?? cause)?.originalCode ?? code);
}

const DISK_FULL = '53100';
/** What is refused is tried again sooner than this. */
const FULL_FOR_MS = 60_000;

/** Gives the function that says whether any connection of these pools has lately been told that the disk is full. */
export function watchForFullDisk(pools: pg.Pool[]): () => boolean {
  let fullUntil = 0;
  function note({ code }: pg.DatabaseError): void {
    if (code === DISK_FULL) fullUntil = performance.now() + FULL_FOR_MS;
  }
  for (const pool of pools) pool.on('connect', ({ connection }) => connection.on('errorMessage', note));
  return () => performance.now() < fullUntil;
}

const CONNECTION_FAILURE = '08006';

/** What `pg` threw, without the details that can quote a row. What did not come from the server is the connection's fault. */
export function statementError(error: unknown): Error {
  const code = error instanceof pg.DatabaseError ? error.code : CONNECTION_FAILURE;
  return Object.assign(new Error(messageOf(error)), { code });
}
