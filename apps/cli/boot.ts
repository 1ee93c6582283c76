import type { DestinationStream } from 'pino';
import type { Config } from '../../libs/config/config.js';
import { loadConfig } from '../../libs/config/load.js';
import { OperatorError } from '../../libs/core/errors.js';
import { createLog, type Log, type LogLevel } from '../../libs/core/log.js';
import { type Redact, redactor } from '../../libs/core/secrets.js';
import { findCluster, startCluster } from '../../libs/store/cluster/cluster.js';
import { migrate } from '../../libs/store/migrate.js';
import type { Store } from '../../libs/store/store.js';

/** What every command starts from. */
export interface Boot {
  config: Config;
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
  const config = await loadConfig({ cwd, env });
  const redact = redactor(config.secrets);
  const log = createLog(logLevel ?? config.logLevel, redact, logTo);
  const closers: (() => Promise<unknown>)[] = [];
  return {
    config,
    redact,
    log,
    defer: (close) => void closers.push(close),
    async close() {
      for (const close of closers.splice(0).reverse())
        await close().catch((err: unknown) => log.warn({ err }, 'A clean-up failed'));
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
 * What to do without `DATABASE_URL`. `own`: run the private cluster, and refuse if another process does. `join`: use
 * the one that is running. `borrow`: use it if it is running, and otherwise run it for as long as this command lasts.
 */
export type Privately = 'own' | 'join' | 'borrow';

/** Gives the URL of a database whose migrations are applied, and whether this process has just started it. */
export async function openDatabase(
  { config, log, defer }: Boot,
  privately: Privately,
): Promise<{ url: string; isOwn: boolean }> {
  const { state } = config;
  let url = state.databaseUrl ?? (privately === 'own' ? undefined : await findCluster(state));
  const isOwn = url === undefined;
  if (url === undefined) {
    if (privately === 'join') {
      throw new OperatorError(
        'Set DATABASE_URL to the Postgres that the gateways and workers share. To run all in one process, use `agate start`.',
      );
    }
    const cluster = await startCluster(state, log);
    defer(cluster.stop);
    url = cluster.url;
  }
  await migrate(url, log);
  return { url, isOwn };
}

/** Runs a short command on the database, beside a running Agate or without one. */
export const withStore = <T>(run: (store: Store, boot: Boot) => Promise<T>): Promise<T> =>
  withBoot({ logLevel: 'warn' }, async (boot) => {
    const { openStore } = await import('../../libs/store/store.js');
    const store = openStore((await openDatabase(boot, 'borrow')).url, boot.log);
    boot.defer(store.close);
    return run(store, boot);
  });
