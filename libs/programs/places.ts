import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import { packageFile } from '../core/package.js';

/** Where programs are looked for, in order. */
export interface Places {
  /** Each holds one folder per installation by `agate setup`, which uses the first that it can write to. */
  stores: string[];
  path: string[];
  /** The root of the system's own folders. */
  root: string;
}

/** Written last, so that an interrupted installation is never used. */
export const INSTALLED_MARK = '.installed';

const SYSTEM_FOLDERS = ['usr/local/bin', 'usr/bin', 'bin', 'opt/homebrew/bin'];

/** Debian, Red Hat and Homebrew keep each major version of Postgres in a folder of its own, off PATH. */
const VERSIONED_FOLDERS: [parent: string, name: RegExp][] = [
  ['usr/lib/postgresql', /^\d+$/],
  ['usr', /^pgsql-\d+$/],
  ['opt/homebrew/opt', /^postgresql@\d+$/],
  ['usr/local/opt', /^postgresql@\d+$/],
  ['home/linuxbrew/.linuxbrew/opt', /^postgresql@\d+$/],
];

/** From the account's record, not from HOME, which a service manager or a test may change. */
function accountStores(): string[] {
  try {
    return [join(userInfo().homedir, '.local/share/agate/programs')];
  } catch {
    return []; // A container may run under a uid that has no record.
  }
}

export function placesHere(): Places {
  return {
    stores: [...accountStores(), packageFile('.programs')],
    // A relative entry would run programs out of whatever folder Agate was started in.
    path: (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder)),
    root: '/',
  };
}

async function newestFirst(parent: string, pattern: RegExp): Promise<string[]> {
  const names = await readdir(parent).catch(() => []);
  const number = (name: string): number => Number(/\d+/.exec(name)?.[0] ?? 0);
  return names
    .filter((name) => pattern.test(name))
    .sort((a, b) => number(b) - number(a))
    .map((name) => join(parent, name));
}

/** What `agate setup` installed, then PATH, then the system's folders. */
export async function programFolders({ stores, path, root }: Places): Promise<string[]> {
  const installed = await Promise.all(stores.map((store) => newestFirst(store, /^\w/)));
  const versioned = await Promise.all(VERSIONED_FOLDERS.map(([parent, name]) => newestFirst(join(root, parent), name)));
  const complete = installed.flat().filter((prefix) => existsSync(join(prefix, INSTALLED_MARK)));
  return [
    ...complete.map((prefix) => join(prefix, 'bin')),
    ...path,
    ...versioned.flat().map((prefix) => join(prefix, 'bin')),
    ...SYSTEM_FOLDERS.map((folder) => join(root, folder)),
  ];
}
