import { userInfo } from 'node:os';
import type { Command } from 'commander';
import { OperatorError } from '../../../libs/core/errors.js';
import { LINK_MINUTES, signInLink } from '../../../libs/review/sign-in.js';
import { dropTokens } from '../../../libs/store/console/access.js';
import { show } from '../output.js';
import { withStore, withStoreOrNew } from '../with-store.js';

const printLink = (options: { json?: boolean }): Promise<void> =>
  withStoreOrNew(async (store, { config }) => {
    const { username } = userInfo();
    const url = await signInLink(config, store, { via: 'cli', id: username, name: username });
    if (!url) throw new OperatorError('Agate is not running, and console.port is 0. Start it, then ask for a link.');
    show(options, { url }, () => url);
    if (!options.json) console.error(`It works once, within ${LINK_MINUTES} minutes, while Agate is running.`);
  });

const signOutAll = (options: { json?: boolean }): Promise<void> =>
  withStore(async (store) => {
    await dropTokens(store);
    show(options, { signedOut: true }, () => 'Everyone is signed out, and no earlier link works.');
  });

export const define = (command: Command): Command =>
  command
    .description('print a one-time link that signs the operator in to the console')
    .option('--sign-out-all', 'end every sign-in and every unused link instead')
    .option('--json', 'print JSON')
    .action((options) => (options.signOutAll ? signOutAll(options) : printLink(options)));
