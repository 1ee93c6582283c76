import { existsSync } from 'node:fs';
import { readFile, readlink } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { follow, isWithin } from '../files/paths.js';
import type { Reserved } from '../files/reserved.js';

/** The sandbox has its own of these, and the host's hold processes, devices and sockets. */
const NEVER_WITHIN = ['/proc', '/sys', '/dev', '/run'];
const NEVER_WHOLE = [...NEVER_WITHIN, '/tmp'];

/** What the sandbox needs to run the programs of one folder that is listed under `shell.folders`. */
export interface ListedFolder {
  /** Its `bin` if it has one, or else itself. It goes on `PATH`. */
  bin: string;
  /** The real paths to mount. */
  readable: string[];
  /** The links on the way to them. */
  links: { path: string; target: string }[];
  /** Set for a Python virtual environment. */
  python?: string;
}

const isVirtualEnvironment = (folder: string): boolean => existsSync(join(folder, 'pyvenv.cfg'));

/** A virtual environment is of use only as a whole, so its `bin` stands for it. */
export const wholeOf = (folder: string): string =>
  basename(folder) === 'bin' && isVirtualEnvironment(dirname(folder)) ? dirname(folder) : folder;

/**
 * The interpreter that a virtual environment was made from, and its libraries. The rest of that installation stays out,
 * since it may be all of /usr or ~/.local.
 */
async function baseOf(environment: string, links: string[]): Promise<string[]> {
  const settings = await readFile(join(environment, 'pyvenv.cfg'), 'utf8').catch(() => '');
  const home = /^home *=(.*)$/m.exec(settings)?.[1]?.trim() ?? '';
  const realHome = isAbsolute(home) ? await follow(home, links) : undefined;
  const interpreter = await follow(join(environment, 'bin/python'), links);
  // One that was made with --copies links to nothing, and finds its libraries from `home`.
  const isCopy = isWithin(environment, interpreter);
  const original = isCopy && realHome ? await follow(join(realHome, 'python3'), links) : interpreter;
  const libraries = ['lib', 'lib64'].map((name) => follow(join(dirname(dirname(original)), name), links));
  return [original, ...(await Promise.all(libraries))].filter((path) => existsSync(path));
}

/** Works out the mounts of a listed folder. A problem gives the cause and the remedy. */
export async function openListedFolder(
  listed: string,
  { hidden }: Reserved,
): Promise<ListedFolder | { problem: string }> {
  const links: string[] = [];
  const folder = wholeOf(await follow(listed, links));
  const isPython = isVirtualEnvironment(folder);
  const readable = [folder, ...(isPython ? await baseOf(folder, links) : [])];

  const ownFolders = await Promise.all(hidden.filter(({ kind }) => kind === 'folder').map(({ path }) => follow(path)));
  const closed = readable
    .map(
      (path) =>
        [...NEVER_WITHIN, ...ownFolders].find((each) => isWithin(each, path)) ??
        NEVER_WHOLE.find((each) => isWithin(path, each)),
    )
    .find(Boolean);
  if (closed) return { problem: `${listed} would open ${closed} to the shell. List a folder that is apart from it.` };

  const bin = existsSync(join(folder, 'bin')) ? join(folder, 'bin') : folder;
  return {
    bin,
    readable,
    links: await Promise.all(links.map(async (path) => ({ path, target: await readlink(path) }))),
    ...(isPython && { python: join(bin, 'python') }),
  };
}
