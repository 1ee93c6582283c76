import { closeSync } from 'node:fs';
import { join } from 'node:path';
import type { DestinationStream } from 'pino';
import { type Reading, readConfig } from '../../libs/config/load.js';
import { OperatorError } from '../../libs/core/errors.js';
import { createLog, type Log, type LogLevel } from '../../libs/core/log.js';
import { useNetwork } from '../../libs/core/network/network.js';
import { liveRedactor, type Redact } from '../../libs/core/secrets.js';
import type { WakeQueue } from '../../libs/queue/queue.js';
import { type ClusterOptions, findCluster, startCluster } from '../../libs/store/cluster/cluster.js';
import { layoutOf } from '../../libs/store/cluster/layout.js';
import { tryLock } from '../../libs/store/cluster/lock.js';
import { catalog } from './catalog.js';
import { joinSharedCluster, shareCluster } from './keeper/tenancy.js';

/** What every command starts from. */
export interface Boot extends Reading {
  cwd: string;
  /** The real environment, without `.env`. */
  env: NodeJS.ProcessEnv;
  redact: Redact;
  log: Log;
  /** Registers a clean-up. They run last first. */
  defer(close: () => Promise<unknown>): void;
  close(): Promise<void>;
}

export interface BootOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** Takes the place of the configured level. */
  logLevel?: LogLevel;
  logTo?: DestinationStream;
}

export async function createBoot({
  cwd = process.cwd(),
  env = process.env,
  logLevel,
  logTo,
}: BootOptions): Promise<Boot> {
  const { config, written } = await readConfig({ cwd, env, catalog });
  await useNetwork(config.network);
  const redact = liveRedactor(config);
  const log = createLog(logLevel ?? config.logLevel, redact, logTo);
  return withOwnCleanUps({ cwd, env, config, written, redact, log });
}

/** A boot whose clean-ups are its own, for work that ends before the command does. */
export function withOwnCleanUps(base: Omit<Boot, 'defer' | 'close'>): Boot {
  const closers: (() => Promise<unknown>)[] = [];
  return {
    ...base,
    defer: (close) => void closers.push(close),
    async close() {
      for (const close of closers.splice(0).reverse())
        await close().catch((err: unknown) => base.log.warn({ err }, 'A clean-up failed'));
    },
  };
}

/** Runs a command, and then its clean-ups however it ends. */
export async function withBoot<T>(options: BootOptions, run: (boot: Boot) => Promise<T>): Promise<T> {
  const boot = await createBoot(options);
  try {
    return await run(boot);
  } catch (error) {
    if (error instanceof Error)
      Object.assign(error, { message: boot.redact(error.message), stack: boot.redact(error.stack ?? '') });
    throw error;
  } finally {
    await boot.close();
  }
}

/**
 * What to do without `DATABASE_URL`. `own`: be the private cluster's one daemon, and run it unless terminals have
 * started it. `join`: use the one that is running. `borrow`: use it, and see that it runs while this command lasts.
 */
export type Privately = 'own' | 'join' | 'borrow';

export interface Database {
  url: string;
  /** This process has just started it. */
  isOwn: boolean;
}

async function openCluster(boot: Boot, privately: Privately, options?: ClusterOptions): Promise<Database> {
  const {
    config: { state },
    log,
    defer,
  } = boot;
  if (privately === 'join') {
    const url = await findCluster(state);
    if (url !== undefined) return { url, isOwn: false };
    throw new OperatorError(
      'Set DATABASE_URL to the Postgres that the gateways and workers share. To run all in one process, use `agate start`.',
    );
  }
  const shared = await (privately === 'own' ? joinSharedCluster : shareCluster)(state, log);
  const cluster = shared ?? (await startCluster(state, log, options));
  defer(cluster.stop);
  if (shared && privately === 'own') {
    const lock = await tryLock(join((await layoutOf(state.dataDir)).home, 'daemon.lock'));
    if (lock === undefined) {
      throw new OperatorError(`Agate is already running on the data folder ${state.dataDir}. Stop that one first.`);
    }
    defer(async () => closeSync(lock));
  }
  return { url: cluster.url, isOwn: !shared };
}

/** Gives the URL by which to use the server of `DATABASE_URL`. */
export async function reachServer({ log }: Boot, written: string): Promise<string> {
  const { url, warning } = await (await import('../../libs/store/connection/reach.js')).reachDatabase(written);
  if (warning) log.warn(warning);
  return url;
}

/** Gives a database that takes connections, and whose migrations may not be applied yet. */
export async function findDatabase(boot: Boot, privately: Privately, options?: ClusterOptions): Promise<Database> {
  const { databaseUrl: url } = boot.config.state;
  return url === undefined
    ? openCluster(boot, privately, options)
    : { url: await reachServer(boot, url), isOwn: false };
}

/** The code is loaded only now, so that a first start does not wait for `pg` before it runs `initdb`. */
export const migrateDatabase = async ({ log }: Boot, { url }: Database): Promise<void> =>
  (await import('../../libs/store/migrate.js')).migrate(url, log);

/** Gives a database whose migrations are applied. */
export async function openDatabase(boot: Boot, privately: Privately): Promise<Database> {
  const database = await findDatabase(boot, privately);
  await migrateDatabase(boot, database);
  return database;
}

/** Opens the queue that the fleet shares, until the command ends. */
export async function openSharedQueue({ config, log, defer }: Boot, databaseUrl: string): Promise<WakeQueue> {
  const { openQueue } = await import('../../libs/queue/queue.js');
  const queue = await openQueue({ databaseUrl, redisUrl: config.state.redisUrl }, log);
  defer(queue.close);
  return queue;
}
