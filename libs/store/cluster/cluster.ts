import { closeSync, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { StateConfig } from '../../config/config.js';
import { makeDataFolder } from '../../config/folders.js';
import { codeOf, messageOf, OperatorError } from '../../core/errors.js';
import type { Log } from '../../core/log.js';
import { backoffMs, pause } from '../../core/time.js';
import { findPostgres, OLDEST_POSTGRES, type Postgres } from '../../programs/find.js';
import { createCluster } from './create.js';
import { isListening, isOurs, lastServerOf, layoutOf, majorOf, makePrivate, urlOf } from './layout.js';
import { tryLock } from './lock.js';
import { type Server, startServer } from './server.js';
import type { Settings } from './settings.js';

const RESTART_BASE_MS = 100;
const RESTART_CAP_MS = 10_000;

export interface Cluster {
  /** A connection string. It is the same at every start on one folder. */
  url: string;
  stop(): Promise<void>;
}

export interface ClusterOptions {
  /** Postgres settings, over Agate's own. */
  settings?: Settings;
  /** Called at a first start, once `initdb` is running. That takes most of a second, in a process of its own. */
  onCreating?: () => void;
}

/** Another Agate process runs the cluster of this data folder. */
export class ClusterInUseError extends OperatorError {}

async function programsFor({ dataDir, postgresBin }: StateConfig): Promise<Postgres> {
  const major = await majorOf(dataDir);
  const postgres = await findPostgres({ folder: postgresBin, major });
  if (postgres) return postgres;
  throw new OperatorError(
    major === undefined
      ? `Agate keeps its state in Postgres ${OLDEST_POSTGRES} or later, and found none. Run \`agate setup\` to install it, or set AGATE_POSTGRES_BIN to the folder of its programs, or DATABASE_URL to a server.`
      : `The database in ${dataDir} opens only with Postgres ${major}, which was not found. Nothing was changed. Run \`agate setup\` to install that version, or set AGATE_POSTGRES_BIN to the folder of its programs.`,
  );
}

/** Starts a server, and another whenever it dies. Gives the function that ends this. */
async function keepRunning(start: () => Promise<Server>, log: Log): Promise<() => Promise<void>> {
  const stopping = new AbortController();
  let server = await start();

  async function restart(): Promise<void> {
    for (let failures = 1; ; failures++) {
      await pause(backoffMs(failures, RESTART_BASE_MS, RESTART_CAP_MS), stopping.signal);
      if (stopping.signal.aborted) return;
      try {
        server = await start();
        return watch();
      } catch (error) {
        log.error({ err: error }, 'Postgres did not start again; still trying');
      }
    }
  }

  let restarting = Promise.resolve();
  function watch(): void {
    void server.ended.then((lastLines) => {
      if (stopping.signal.aborted) return;
      log.error({ lastLines }, 'Postgres stopped; starting it again');
      restarting = restart();
    });
  }

  watch();
  return async () => {
    stopping.abort();
    await restarting;
    await server.stop();
  };
}

async function lockAndStart(state: StateConfig, log: Log, options: ClusterOptions): Promise<Cluster> {
  const { settings = {}, onCreating = () => {} } = options;
  const postgres = await programsFor(state);
  await makeDataFolder(state.dataDir);
  const layout = await layoutOf(state.dataDir);
  await makePrivate(layout.home);
  const lock = await tryLock(layout.ownerLock);
  if (lock === undefined) {
    throw new ClusterInUseError(
      `Agate is already running on the data folder ${state.dataDir}. Stop that one first, or give this one its own folder with AGATE_DATA_DIR.`,
    );
  }
  const release = (): void => closeSync(lock);

  try {
    if (!existsSync(layout.data)) {
      log.info({ folder: layout.home, version: postgres.major }, 'Creating the database');
      await createCluster(layout, postgres, onCreating);
    }
    const stopServer = await keepRunning(() => startServer(layout, postgres, settings), log);
    let stopped: Promise<void> | undefined;
    return { url: urlOf(layout), stop: () => (stopped ??= stopServer().finally(release)) };
  } catch (error) {
    release();
    throw error;
  }
}

/** Runs the private cluster of a data folder, creating it the first time. */
export async function startCluster(state: StateConfig, log: Log, options: ClusterOptions = {}): Promise<Cluster> {
  try {
    return await lockAndStart(state, log, options);
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    throw new OperatorError(
      `Cannot keep a database in ${state.dataDir} (${messageOf(error)}). Set AGATE_DATA_DIR to a folder of your own on a local disk with free space.`,
      { cause: error },
    );
  }
}

/** The URL of the cluster that is running on a data folder, if one is and it takes connections. */
export async function findCluster({ dataDir }: StateConfig): Promise<string | undefined> {
  if (!existsSync(dataDir)) return undefined;
  const layout = await layoutOf(dataDir);
  const running = (await isOurs(dirname(layout.socket))) && (await isListening(layout));
  return running && (await lastServerOf(layout)).ready ? urlOf(layout) : undefined;
}
