import { MESSENGERS } from '../../../libs/channels/messengers.js';
import type { Config } from '../../../libs/config/config.js';
import type { LoadedHook } from '../../../libs/hooks/hooks.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import { startCluster } from '../../../libs/store/cluster/cluster.js';
import { migrate } from '../../../libs/store/migrate.js';
import type { Engine } from '../../../libs/turns/engine.js';
import type { Feature } from '../../../libs/turns/feature.js';
import { startGateway } from '../../gateway/gateway.js';
import { startWorker } from '../../worker/worker.js';
import { type Boot, openSharedQueue } from '../boot.js';
import { openRuntime } from '../runtime.js';
import { sinkInto } from './sink.js';

// How Crucible and an audit run an agent: a real worker and gateway, on a database of their own, with chats that only
// record. They start none of a worker's chores, such as a knowledge sync, and export no traces.

/** Nothing in the database has to survive a crash. */
const THROW_AWAY = { fsync: 'off', full_page_writes: 'off' };

/** A config that is cut off from the operator's database, queue and chats. */
export const isolated = (config: Config, dataDir: string): Config => ({
  ...config,
  review: { selfApprove: true, expireAfterMs: config.review.expireAfterMs, sample: 0 },
  state: { dataDir, postgresBin: config.state.postgresBin },
  messengers: {},
  bindings: [],
  budgets: [],
  schedules: {},
});

/** Starts a database in the data folder of an `isolated` config, until the boot closes. Returns its URL. */
export async function startThrowAwayDatabase({ log, defer }: Boot, { state }: Config): Promise<string> {
  const { url, stop } = await startCluster(state, log, { settings: THROW_AWAY });
  defer(stop);
  await migrate(url, log);
  return url;
}

interface Parts {
  url: string;
  hooks: LoadedHook[];
  engine: Engine;
  /** Gives the features to run with, from the usual ones. */
  features?(usual: readonly Feature[]): Feature[];
}

/** Runs the agents of the boot's config until the boot closes. `received` has the text of each message that was sent. */
export async function startStage(
  boot: Boot,
  { url, hooks, engine, features }: Parts,
): Promise<{ runtime: Runtime; received: Map<string, string> }> {
  const opened = openRuntime(boot, { url, queue: await openSharedQueue(boot, url) }, hooks);
  const runtime = features ? { ...opened, features: features(opened.features) } : opened;
  const received = new Map<string, string>();
  const sinks = MESSENGERS.map(({ platform }) => sinkInto(platform, received));
  boot.defer(startGateway(runtime, sinks).stop);
  boot.defer((await startWorker(runtime, engine)).stop);
  return { runtime, received };
}
