import { type Command, InvalidArgumentError } from 'commander';
import { osUserName } from '../../../libs/core/os-user.js';
import { fingerprintOf, hashOf } from '../../../libs/reload/fingerprint.js';
import { findCluster } from '../../../libs/store/cluster/cluster.js';
import { listConfigChanges } from '../../../libs/store/config-changes.js';
import type { RunningProcess } from '../../../libs/store/processes.js';
import { type Boot, openDatabase, withBoot } from '../boot.js';
import { show } from '../output.js';
import { historyText, reloadText, reloadView } from '../views/reload.js';
import { showList } from '../with-store.js';

interface Options {
  timeout: number;
  history?: boolean;
  json?: boolean;
}

const DEFAULT_SECONDS = 30;
const MAX_SECONDS = 3600;

function seconds(typed: string): number {
  if (Number(typed) > 0 && Number(typed) <= MAX_SECONDS) return Number(typed);
  throw new InvalidArgumentError(`Write a number of seconds above 0, up to ${MAX_SECONDS}.`);
}

/** A private database that is stopped is not started only to find that nobody uses it. */
async function reloadRunning(boot: Boot, timeoutMs: number): Promise<RunningProcess[]> {
  const { state } = boot.config;
  if ((state.databaseUrl ?? (await findCluster(state))) === undefined) return [];
  const [{ openStore }, { reloadAll }] = await Promise.all([
    import('../../../libs/store/store.js'),
    import('../../../libs/reload/requests.js'),
  ]);
  const store = openStore((await openDatabase(boot, 'join')).url, boot.log);
  boot.defer(store.close);
  return reloadAll(store, osUserName(), timeoutMs);
}

const reload = (options: Options): Promise<void> =>
  withBoot({ logLevel: 'warn' }, async (boot) => {
    const fileHash = hashOf(await fingerprintOf(boot, boot.log));
    const view = reloadView(await reloadRunning(boot, options.timeout * 1000), fileHash, options.timeout);
    show(options, view, reloadText);
    if (!view.ok) process.exitCode = 1;
  });

export const define = (command: Command): Command =>
  command
    .description('apply a changed config, instructions and skills in every running process')
    .option('--timeout <seconds>', 'how long to wait for the processes', seconds, DEFAULT_SECONDS)
    .option('--history', 'list the recorded changes instead')
    .option('--json', 'print JSON')
    .action((options: Options) =>
      options.history ? showList(options, listConfigChanges, historyText) : reload(options),
    );
