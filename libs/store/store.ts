import { PrismaPg } from '@prisma/adapter-pg';
import type { Log } from '../core/log.js';
import { openPool, type Pool } from './connection/connect.js';
import { type Settings, targetOf } from './connection/url.js';
import { type Prisma, PrismaClient } from './generated/client.js';
import { nameOf, openStatements, PLAN_ONCE, type Statements } from './statements.js';
import { watchForFullDisk } from './unavailable.js';

/**
 * The handle that this folder's named operations take. They use Prisma's query API, with three exceptions. Those on a
 * plain turn's way are one SQL statement each, which makes them atomic in one round trip. Those that set or test a
 * lease do so by the database's clock, in the same statement. And some need a feature of Postgres that Prisma lacks.
 */
export interface Store extends Statements {
  readonly url: string;
  /** For this folder only. */
  readonly prisma: PrismaClient;
  readonly log: Log;
  /** Whether the server has lately refused a write for lack of disk. A client has no other way to see that disk. */
  isDiskFull(): boolean;
  close(): Promise<void>;
}

/** A change that is made in one transaction with a session's checkpoint, and so with it or not at all. */
export type Write = (transaction: Prisma.TransactionClient) => Promise<unknown>;

const PRISMA_CONNECTIONS = 6;
const STATEMENT_CONNECTIONS = 5;
/** Each connection is a process of the server's, with a few megabytes of memory. */
const IDLE_TIMEOUT_MS = 5000;
const CONNECT_TIMEOUT_MS = 15_000;
const QUERY_TIMEOUT_MS = 30_000;

function poolOf(url: string, log: Log, max: number, settings?: Settings): Pool {
  return openPool(url, {
    max,
    pipeline: true,
    idleTimeoutMillis: IDLE_TIMEOUT_MS,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    // Prisma reads every timestamp as UTC. A paused process must not sit on row locks.
    settings: { timezone: 'UTC', idle_in_transaction_session_timeout: String(QUERY_TIMEOUT_MS), ...settings },
  }).on('error', (err) => log.debug({ err }, 'An idle database connection was lost'));
}

export function openStore(url: string, log: Log): Store {
  const forPrisma = poolOf(url, log, PRISMA_CONNECTIONS);
  const forStatements = poolOf(url, log, STATEMENT_CONNECTIONS, PLAN_ONCE);
  const prisma = new PrismaClient({
    adapter: new PrismaPg(forPrisma, {
      schema: targetOf(url).schema,
      statementNameGenerator: ({ sql }) => nameOf(sql),
    }),
  });
  return {
    url,
    prisma,
    log,
    ...openStatements(forStatements),
    isDiskFull: watchForFullDisk([forPrisma, forStatements]),
    async close() {
      await prisma.$disconnect();
      await Promise.all([forPrisma, forStatements].map((pool) => pool.ending || pool.end()));
    },
  };
}

/** Prisma compiles its WebAssembly once a process, as its first query needs it. This query then finds no server. */
export async function loadQueryCompiler(log: Log): Promise<void> {
  const { prisma, close } = openStore('postgresql:///?host=/dev/null', log);
  await prisma.session.findFirst({ where: { id: '' } }).catch(() => {});
  await close();
}
