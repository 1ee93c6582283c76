import { once } from 'node:events';
import type { Config } from '../../libs/config/config.js';
import { messageOf, OperatorError } from '../../libs/core/errors.js';
import { loadHooks } from '../../libs/hooks/load.js';
import { chooseModels } from '../../libs/models/choose.js';
import { type Boot, openDatabase, withBoot } from './boot.js';

export interface Roles {
  gateway: boolean;
  worker: boolean;
}

const NO_MESSENGER =
  'No messenger has a token. Set TELEGRAM_BOT_TOKEN, DISCORD_BOT_TOKEN, or SLACK_BOT_TOKEN and SLACK_APP_TOKEN, in .env or the environment.';
const DEMO = 'To see Agate work with no account and no key, run `npm run demo`.';

function checkReady(config: Config, { gateway, worker }: Roles): void {
  const missing = gateway && Object.values(config.messengers).every((each) => !each) ? [NO_MESSENGER] : [];
  try {
    if (worker) chooseModels(config);
  } catch (error) {
    missing.push(messageOf(error));
  }
  if (missing.length > 0) throw new OperatorError([...missing, DEMO].join('\n'));
}

function advise({ config, log }: Boot): void {
  if (config.bindings.length === 0) {
    log.warn(`${config.file} has no bindings, so nobody is heard. Send the bot a DM: it replies with the id to list.`);
  }
  if (!config.review.desk) log.info('There is no review.chat, so held answers wait for `agate review`.');
}

/** `agate start`, `agate gateway` and `agate worker`: the same parts, in one process or in several. */
export function serve(roles: Roles): Promise<void> {
  const stopped = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  return withBoot({}, async (boot) => {
    await startRoles(boot, roles);
    await stopped;
    boot.log.info('Stopping');
  });
}

/** They run until the boot is closed. */
export async function startRoles(boot: Boot, roles: Roles): Promise<void> {
  const { config, log, defer } = boot;
  checkReady(config, roles);
  const hooks = await loadHooks(config.hooks);

  // The database starts in its own process while this one loads the rest.
  const database = openDatabase(boot, roles.gateway && roles.worker ? 'own' : 'join');
  const loading = Promise.all([
    import('./runtime.js'),
    roles.gateway
      ? import('../gateway/channels.js').then(({ openChannels }) => openChannels(config.messengers, log))
      : [],
    roles.worker
      ? import('../../libs/sessions/engine.js').then(({ openEngine }) => openEngine(config, log))
      : undefined,
  ]);
  await Promise.allSettled([database, loading]);
  const [{ openRuntime }, channels, engine] = await loading;
  if (engine) defer(engine.mcp.close);
  const { url, isOwn } = await database;
  const runtime = await openRuntime(boot, url, hooks);

  if (roles.gateway) {
    const { endGatewayLeases } = await import('../../libs/store/gateways.js');
    if (isOwn) await endGatewayLeases(runtime.store);
    const { startGateway } = await import('../gateway/gateway.js');
    defer(startGateway(runtime, channels).stop);
    advise(boot);
  }
  // The worker stops first, so that the gateway still delivers what its last turns answer.
  if (engine) defer((await (await import('../worker/worker.js')).startWorker(runtime, engine)).stop);

  const messengers = channels.map(({ platform }) => platform);
  log.info(
    { messengers, model: engine?.models[0].name, queue: config.state.redisUrl ? 'redis' : 'postgres' },
    'Agate is running',
  );
}
