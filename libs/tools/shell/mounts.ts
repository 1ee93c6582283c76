import { existsSync } from 'node:fs';
import { lstat, mkdir, writeFile } from 'node:fs/promises';
import { dirname, relative } from 'node:path';
import { unlessExisting } from '../files/folder.js';
import { follow, isWithin } from '../files/paths.js';
import type { Reserved } from '../files/reserved.js';
import { explained, openWorkspace } from '../files/workspace.js';
import { ToolFailure } from '../tool.js';
import type { ListedFolder } from './listed-folders.js';

/** Not all of /usr: containers keep their application, and its keys, in /usr/src. */
const PROGRAMS = ['', '/usr', '/usr/local'].flatMap((prefix) =>
  ['bin', 'sbin', 'lib', 'lib32', 'lib64', 'libexec', 'share', 'include'].map((name) => `${prefix}/${name}`),
);
const SETTINGS = ['alternatives', 'fonts', 'ld.so.cache', 'localtime', 'passwd', 'group'];
const NETWORK_SETTINGS = ['resolv.conf', 'hosts', 'nsswitch.conf', 'ssl/certs', 'pki/tls/certs', 'pki/ca-trust'];

export interface Reach {
  reserved: Reserved;
  /** Folders outside the workspace that a command may read. */
  readable: readonly string[];
  /** The operator's folders of programs. */
  listed: readonly ListedFolder[];
  network: boolean;
}

type Hidden = Reserved['hidden'][number];

const cover = ({ path, kind }: Hidden): string[] =>
  kind === 'folder' ? ['--tmpfs', path, '--remount-ro', path] : ['--ro-bind', '/dev/null', path];

const isUnder = (folders: readonly string[], path: string): boolean => folders.some((folder) => isWithin(folder, path));

/** The system's programs and the `readable` and `listed` folders, less any hidden file among them. */
export async function systemMounts({ reserved, readable, listed, network }: Reach, root?: string): Promise<string[]> {
  const settings = [...SETTINGS, ...(network ? NETWORK_SETTINGS : [])].map((name) => `/etc/${name}`);
  const hidden = await Promise.all(reserved.hidden.map(async (each) => ({ ...each, path: await follow(each.path) })));
  const mounts: string[] = [];
  const usual = [...PROGRAMS, ...settings, ...readable];
  const added = listed.flatMap((folder) => folder.readable).filter((path) => !isUnder(usual, path));
  const paths = [...new Set([...usual, ...added])].filter((each) => existsSync(each));
  for (const path of paths) {
    const real = await follow(path);
    mounts.push('--ro-bind', real, path);
    for (const each of hidden.filter((each) => isWithin(real, each.path) && existsSync(each.path))) {
      const shownAt = `${path}/${relative(real, each.path)}`;
      // A session's own workspace is yet to be mounted inside the data folder, so that cover stays writable.
      mounts.push(...(root && isWithin(each.path, root) ? ['--tmpfs', shownAt] : cover({ ...each, path: shownAt })));
    }
  }
  const links = new Map(listed.flatMap((folder) => folder.links.map(({ path, target }) => [path, target])));
  for (const [path, target] of links) {
    // A link that is in a mounted folder is there already, and one that a mount goes through is a folder by now.
    const isTaken = isUnder(paths, path) || paths.some((each) => isWithin(path, each));
    if (!isTaken) mounts.push('--symlink', target, path);
  }
  return mounts;
}

/** Only what exists can be covered, and a command must not be the one to create it. */
async function ensurePresent({ path, kind }: Hidden): Promise<void> {
  if (await lstat(path).catch(() => undefined)) return;
  await mkdir(kind === 'folder' ? path : dirname(path), { recursive: true, mode: 0o700 });
  if (kind === 'file') await writeFile(path, '', { flag: 'wx', mode: 0o600 }).catch(unlessExisting);
}

async function hiddenIn(root: string, { hidden }: Reserved): Promise<Hidden[]> {
  const found: Hidden[] = [];
  for (const { path, kind } of hidden) {
    const links: string[] = [];
    const real = await follow(path, links);
    const link = links.find((each) => isWithin(root, each));
    if (link || real === root) {
      const flaw = link ? `holds ${relative(root, link)}, a link to Agate's own files` : "is Agate's data folder";
      throw new ToolFailure(`No command can run safely, as the workspace ${flaw}. The operator must choose another.`);
    }
    if (isWithin(root, real)) found.push({ path: real, kind });
  }
  return found;
}

const foldersBetween = (root: string, path: string): string[] =>
  path === root || dirname(path) === root ? [] : [...foldersBetween(root, dirname(path)), dirname(path)];

/** The workspace at its own path, with what is reserved in it covered or read-only. */
export async function workspaceMounts(root: string, reserved: Reserved): Promise<string[]> {
  const hidden = await hiddenIn(root, reserved);
  for (const each of hidden) await explained(relative(root, each.path), () => ensurePresent(each));
  const readOnly = (await openWorkspace({ workspace: root }, reserved)).readOnly.filter((path) => existsSync(path));
  // A mount point cannot be renamed. Otherwise a command could move a folder aside and put its own hook in its place.
  const pinned = new Set(
    [...readOnly, ...hidden.map(({ path }) => path)].flatMap((path) => foldersBetween(root, path)),
  );
  const outermost = hidden.filter(
    ({ path }) => !hidden.some((other) => other.path !== path && isWithin(other.path, path)),
  );
  return [
    ...[root, ...pinned].flatMap((path) => ['--bind', path, path]),
    ...readOnly.flatMap((path) => ['--ro-bind', path, path]),
    ...outermost.flatMap(cover),
  ];
}
