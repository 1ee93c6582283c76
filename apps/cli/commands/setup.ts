import type { Command } from 'commander';
import { loadConfig } from '../../../libs/config/load.js';
import { messageOf } from '../../../libs/core/errors.js';
import { findBubblewrap, findPostgres, findProgram } from '../../../libs/programs/find.js';
import { ensureInstalled, type Installer } from '../../../libs/programs/install.js';
import { BUBBLEWRAP, postgresPackage, REDIS } from '../../../libs/programs/packages.js';
import { placesHere } from '../../../libs/programs/places.js';
import { majorOf } from '../../../libs/store/cluster/layout.js';
import { catalog } from '../catalog.js';

async function ask(message: string): Promise<boolean> {
  const { confirm } = await import('@clack/prompts');
  return (await confirm({ message, output: process.stderr })) === true;
}

/** Installs the programs that are missing, and prints nothing when none is. */
async function setup(options: { yes?: boolean; redis?: boolean }): Promise<void> {
  const { state } = await loadConfig({ cwd: process.cwd(), env: process.env, catalog });
  const atTerminal = process.stdin.isTTY === true && process.stderr.isTTY === true;
  const installer: Installer = {
    places: placesHere(),
    isRoot: process.geteuid?.() === 0,
    atTerminal,
    confirm: atTerminal && !options.yes ? ask : async () => true,
    say: (line) => console.error(line),
  };

  if (state.databaseUrl === undefined) {
    const major = await majorOf(state.dataDir);
    await ensureInstalled(postgresPackage(major), () => findPostgres({ folder: state.postgresBin, major }), installer);
  }
  if (options.redis) await ensureInstalled(REDIS, () => findProgram('redis-server'), installer);
  if (process.platform === 'linux') {
    await ensureInstalled(BUBBLEWRAP, findBubblewrap, installer).catch((error: unknown) =>
      installer.say(`Warning: agents cannot run shell commands, because ${messageOf(error)}`),
    );
  }
}

export const define = (command: Command): Command =>
  command
    .description('install the programs that are missing: Postgres and bubblewrap')
    .option('-y, --yes', 'do not ask first')
    .option('--redis', 'install Redis too')
    .action(setup);
