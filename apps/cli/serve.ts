import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { MESSENGERS } from '../../libs/channels/messengers.js';
import type { Config } from '../../libs/config/config.js';
import { requireVariables } from '../../libs/config/load.js';
import { tokensToSet } from '../../libs/config/messengers-schema.js';
import { secretMissing } from '../../libs/config/webhooks-schema.js';
import { messageOf, OperatorError } from '../../libs/core/errors.js';
import { loadHooks } from '../../libs/hooks/load.js';
import { chooseModels } from '../../libs/models/choose.js';
import type { WakeQueue } from '../../libs/queue/queue.js';
import { type Boot, type Database, findDatabase, migrateDatabase, openSharedQueue, withBoot } from './boot.js';
import { watchHangUps } from './hang-up.js';
import type { Running } from './parts.js';
import type { Roles } from './roles.js';

const NO_MESSENGER = `No messenger has a token. Set ${tokensToSet(MESSENGERS)}, in .env or the environment.`;
const DEMO = 'To see Agate work with no account and no key, run `npm run demo`.';

function checkReady(config: Config, { gateway, worker }: Roles): void {
  if (worker) requireVariables(config);
  // In a fleet, the secret may be meant for the other role alone.
  for (const [name, webhook] of gateway && worker ? Object.entries(config.webhooks) : []) {
    if (!webhook.secret) throw new OperatorError(`${config.file}: webhooks.${name}: ${secretMissing(webhook)}`);
  }
  const missing = gateway && Object.keys(config.messengers).length === 0 ? [NO_MESSENGER] : [];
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
  // Loading code would grow V8's young generation by about 24 MiB, which it then keeps. Only traffic should.
  setFlagsFromString('--semi-space-growth-factor=1');
  const hangUps = watchHangUps();
  const stopped = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT'), hangUps.terminalClosed]);
  return withBoot({}, async (boot) => {
    const { outdated, reloadNow } = await startRoles(boot, roles);
    hangUps.onReload(() => reloadNow('SIGHUP'));
    setFlagsFromString('--semi-space-growth-factor=2');
    // A turn runs much code a few times each, which V8 would interpret. From here on, it compiles each function at once.
    setFlagsFromString('--always-sparkplug');
    const reason = await Promise.race([stopped.then(() => undefined), outdated]);
    if (reason) {
      boot.log.error(reason);
      process.exitCode = 1;
    }
    boot.log.info('Stopping');
  });
}

/** An operator's database that is refused has to stay as it was. In Agate's own, both sets of tables are made at once. */
async function prepare(boot: Boot, database: Database): Promise<Database & { queue: WakeQueue }> {
  const migrated = migrateDatabase(boot, database);
  if (!database.isOwn) await migrated;
  const opened = openSharedQueue(boot, database.url);
  await Promise.allSettled([migrated, opened]);
  await migrated;
  return { ...database, queue: await opened };
}

/** They run until the boot is closed. */
export async function startRoles(boot: Boot, roles: Roles): Promise<Running> {
  const { config } = boot;
  checkReady(config, roles);
  const hooks = await loadHooks(config.hooks);

  // Loading the rest blocks this thread. It goes beside `initdb`, and so must not begin before that is running.
  let onCreating = (): void => {};
  const creating = new Promise<void>((resolve) => {
    onCreating = resolve;
  });
  const privately = roles.gateway && roles.worker ? 'own' : 'join';
  const database = findDatabase(boot, privately, { onCreating }).then((found) => prepare(boot, found));
  const loading = Promise.race([creating, database]).then(async () =>
    (await import('./parts.js')).loadParts(boot, roles, (next) => checkReady(next, roles)),
  );
  await Promise.allSettled([database, loading]);
  const start = await loading;
  const running = await start({ ...(await database), hooks });
  if (roles.gateway) advise(boot);
  return running;
}
