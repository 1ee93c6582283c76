import { openLine } from '../../libs/admission/local/conversation.js';
import type { Config } from '../../libs/config/config.js';
import { type Reading, readConfig } from '../../libs/config/load.js';
import { silentLog } from '../../libs/core/log.js';
import { packageVersion } from '../../libs/core/package.js';
import { startMonitor } from '../../libs/health/monitor.js';
import type { LoadedHook } from '../../libs/hooks/hooks.js';
import type { WakeQueue } from '../../libs/queue/queue.js';
import { fingerprintOf, hashOf } from '../../libs/reload/fingerprint.js';
import { openReloader } from '../../libs/reload/reloader.js';
import { type Answering, answerRequests } from '../../libs/reload/requests.js';
import { endGatewayLeases } from '../../libs/store/gateways.js';
import { endSessionLeases } from '../../libs/store/holders.js';
import { watchForNewerFormat } from '../../libs/store/newer-format.js';
import { upgradeFiles } from '../../libs/tools/upgrade/upgrade.js';
import { openEngine, prepareEngine } from '../../libs/turns/engine.js';
import { createMetrics } from '../console/metrics.js';
import { startConsole } from '../console/server.js';
import { openChannels } from '../gateway/channels.js';
import { startGateway } from '../gateway/gateway.js';
import { startChores } from '../worker/chores.js';
import { startWorker } from '../worker/worker.js';
import type { Boot, Database } from './boot.js';
import { catalog } from './catalog.js';
import { serveLines } from './local/ipc.js';
import type { Roles } from './roles.js';
import { loadRuntime, openRuntime } from './runtime.js';

interface Ground extends Database {
  queue: WakeQueue;
  hooks: LoadedHook[];
}

export interface Running extends Pick<Answering, 'reloadNow'> {
  /** Resolves with the reason once a newer Agate has migrated the database, or with nothing when the boot is closed. */
  outdated: Promise<string | undefined>;
}

function nameOf({ gateway, worker }: Roles): string {
  if (gateway && worker) return 'agate';
  return gateway ? 'gateway' : 'worker';
}

/**
 * Does all that needs no database, and gives the function that starts the parts on one. `check` throws if these roles
 * cannot run with a config.
 */
export async function loadParts(
  boot: Boot,
  roles: Roles,
  check: (config: Config) => void,
): Promise<(ground: Ground) => Promise<Running>> {
  const { cwd, env, config, log, defer } = boot;
  const read = (): Promise<Reading> => readConfig({ cwd, env, catalog });
  const reloader = await openReloader({
    ...boot,
    read,
    async prepare(next) {
      check(next);
      return engine ? prepareEngine(engine, next, log, { terminal: true }) : () => {};
    },
  });
  const channels = roles.gateway ? await openChannels(config.messengers, log) : [];
  const engine = roles.worker ? await openEngine(config, log, { terminal: true }) : undefined;
  if (engine) defer(engine.mcp.close);
  await loadRuntime(log);
  const metrics = createMetrics();
  const traces = config.tracesUrl ? (await import('../console/traces.js')).openTraces(config.tracesUrl) : undefined;
  if (traces) defer(traces.close);

  return async ({ isOwn, hooks, ...ground }) => {
    const runtime = openRuntime(boot, ground, hooks, traces ? [metrics, traces] : [metrics]);
    const closing = new AbortController();
    const outdated = watchForNewerFormat(runtime.store, log, closing.signal);
    defer(() => {
      closing.abort();
      return outdated;
    });
    if (isOwn) {
      await endGatewayLeases(runtime.store);
      await runtime.queue.wakeOrphans(await endSessionLeases(runtime.store));
    }
    if (engine) {
      // These read the database, so they have to end before it does.
      defer(engine.mcp.close);
      await engine.mcp.connectProtected(runtime.store, config.state);
    }
    const gateway = startGateway(runtime, channels);
    defer(gateway.stop);
    const monitor = startMonitor(runtime, { engine, messengers: gateway.health, groups: gateway.groups });
    defer(monitor.stop);
    if (engine) await upgradeFiles(config, runtime.store, log);
    // The worker stops before the gateway, which then still delivers what the last turns answer.
    const worker = monitor.engine && (await startWorker(runtime, monitor.engine));
    if (worker) defer(worker.stop);
    const chores = engine && startChores(runtime);
    if (chores) defer(chores.stop);
    if (engine) await serveLines(boot, () => openLine(runtime, 'IPC'));
    const hashFiles = async (): Promise<string> => hashOf(await fingerprintOf(await read(), silentLog));
    const site = await startConsole(
      runtime,
      { metrics, messengers: gateway.health, isWorker: roles.worker },
      hashFiles,
    );
    defer(site.stop);
    defer(metrics.watchEventLoop());
    const { reloadNow, stop } = await answerRequests(runtime, nameOf(roles), {
      ...reloader,
      reload: () => reloader.reload().finally(chores?.refresh),
    });
    defer(stop);
    // This clean-up runs first, so that no turn begins while the console and the terminals are being closed.
    if (worker) defer(async () => worker.drain());

    const messengers = channels.map(({ platform }) => platform);
    const queue = config.state.redisUrl ? 'redis' : 'postgres';
    const model = engine?.staff.get('default')?.models[0].name;
    log.info({ version: packageVersion(), messengers, model, queue, console: site.url }, 'Agate is running');
    return { outdated, reloadNow };
  };
}
