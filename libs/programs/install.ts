import { spawn } from 'node:child_process';
import { access, constants, mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { OperatorError } from '../core/errors.js';
import { findIn } from './find.js';
import type { Package } from './packages.js';
import { INSTALLED_MARK, type Places } from './places.js';

export interface Installer {
  places: Places;
  isRoot: boolean;
  /** Whether someone is there to type a password for sudo. */
  atTerminal: boolean;
  /** Asked before a change to the system. A private installation is not one. */
  confirm(question: string): Promise<boolean>;
  say(line: string): void;
}

/** `absent`: this machine does not have the package manager, or cannot use it. */
type Outcome = 'done' | 'failed' | 'declined' | 'absent';

/** What the command prints goes to standard error, where the operator can follow it. */
const run = ([program = '', ...args]: string[]): Promise<boolean> =>
  new Promise((resolve) => {
    spawn(program, args, { stdio: ['inherit', process.stderr.fd, process.stderr.fd] })
      .on('error', () => resolve(false))
      .on('exit', (code) => resolve(code === 0));
  });

async function firstWritable(folders: string[]): Promise<string | undefined> {
  for (const folder of folders) {
    try {
      await mkdir(folder, { recursive: true });
      await access(folder, constants.W_OK);
      return folder;
    } catch {
      // A service account may have no home to write to.
    }
  }
  return undefined;
}

async function withMicromamba({ title, conda }: Package, { places, say }: Installer): Promise<Outcome> {
  const micromamba = await findIn(places.path, 'micromamba');
  const store = micromamba && (await firstWritable(places.stores));
  if (!conda || !micromamba || !store) return 'absent';

  // A conda environment cannot be moved, so each attempt has a folder of its own, and is marked once it is whole.
  const prefix = join(store, `${conda.replace(/[>=].*/, '')}-${Date.now()}-${process.pid}`);
  say(`Installing ${title} from conda-forge into ${prefix}`);
  const source = ['--override-channels', '--channel', 'conda-forge'];
  if (await run([micromamba, 'create', '--yes', '--quiet', '--prefix', prefix, ...source, conda])) {
    await writeFile(join(prefix, INSTALLED_MARK), `${conda}\n`);
    return 'done';
  }
  await rm(prefix, { recursive: true, force: true });
  return 'failed';
}

async function asRoot({ isRoot, atTerminal, places }: Installer): Promise<string[] | undefined> {
  if (isRoot) return [];
  const sudo = await findIn(places.path, 'sudo');
  if (!sudo) return undefined;
  return atTerminal ? [sudo] : [sudo, '--non-interactive'];
}

async function withApt({ title, apt }: Package, installer: Installer): Promise<Outcome> {
  const aptGet = await findIn(installer.places.path, 'apt-get');
  const root = await asRoot(installer);
  if (!aptGet || !root) return 'absent';
  if (!(await installer.confirm(`Install ${title} on this system with apt (package ${apt})?`))) return 'declined';

  installer.say(`Installing ${title} with apt`);
  const command = [...root, '/usr/bin/env', 'DEBIAN_FRONTEND=noninteractive', aptGet, '-qq'];
  await run([...command, 'update']); // One dead source fails this, and need not stop the installation.
  return (await run([...command, 'install', '--yes', '--no-install-recommends', apt])) ? 'done' : 'failed';
}

async function withHomebrew({ title, brew: formula }: Package, installer: Installer): Promise<Outcome> {
  const brew = await findIn(installer.places.path, 'brew');
  if (!brew || !formula) return 'absent';
  if (!(await installer.confirm(`Install ${title} with Homebrew (formula ${formula})?`))) return 'declined';

  installer.say(`Installing ${title} with Homebrew`);
  return (await run([brew, 'install', formula])) ? 'done' : 'failed';
}

function byHand({ apt, brew, conda }: Package): string {
  const commands = [`sudo apt-get install ${apt}`, ...(brew ? [`brew install ${brew}`] : [])];
  const withoutRoot = `Or put micromamba on PATH and run \`agate setup\` again, which takes ${conda} from conda-forge and needs no root.`;
  return [
    'Install it with the command for your system:',
    ...commands.map((command) => `  ${command}`),
    ...(conda ? [withoutRoot] : []),
  ].join('\n');
}

/** Does nothing if the program is there. Otherwise it tries each package manager until the program can be found. */
export async function ensureInstalled(
  wanted: Package,
  find: () => Promise<unknown>,
  installer: Installer,
): Promise<void> {
  if (await find()) return;
  let problem = 'is not installed';
  for (const route of [withMicromamba, withApt, withHomebrew]) {
    const outcome = await route(wanted, installer);
    if (outcome === 'declined') break;
    if (outcome === 'done' && (await find())) return;
    if (outcome === 'done') problem = 'is not what the package manager installed, which may be too old';
    if (outcome === 'failed') problem = 'could not be installed, for the reason printed above';
  }
  throw new OperatorError(`${wanted.title} ${problem}. ${byHand(wanted)}`);
}
