import { constants, existsSync, type Stats } from 'node:fs';
import {
  chmod,
  copyFile,
  type FileHandle,
  lstat,
  mkdir,
  open,
  readdir,
  readlink,
  rm,
  symlink,
  utimes,
} from 'node:fs/promises';
import { join } from 'node:path';
import { WORKSPACES } from '../../config/folders.js';
import { codeOf, messageOf } from '../../core/errors.js';

const FOLDERS = [WORKSPACES, 'judge-runs'];
/** A path through here leads to what was opened, even if an agent has put a link in its place since. */
const OPEN_FILES = existsSync('/proc/self/fd') ? '/proc/self/fd' : undefined;

export interface LeftOut {
  path: string;
  /** Why it could not be read. Missing for a pipe, a socket or a device, which holds no data. */
  problem?: string;
}

type Source =
  | { kind: 'link'; target: Buffer }
  | { kind: 'opened'; handle: FileHandle; path: Buffer; stats: Stats; names: Buffer[] }
  | { kind: 'skipped'; leftOut: LeftOut[] };

/** Names are bytes, since they need not be UTF-8. */
const inside = (folder: Buffer, name: Buffer): Buffer => Buffer.concat([folder, Buffer.from('/'), name]);

const holdsData = (stats: Stats): boolean => stats.isFile() || stats.isDirectory();

async function read(from: Buffer, shown: string): Promise<Source> {
  let handle: FileHandle | undefined;
  try {
    const found = await lstat(from);
    if (found.isSymbolicLink()) return { kind: 'link', target: await readlink(from, 'buffer') };
    if (!holdsData(found)) return { kind: 'skipped', leftOut: [{ path: shown }] };
    handle = await open(from, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = await handle.stat();
    if (!holdsData(stats)) throw new Error('it was replaced during the copy');
    const path = OPEN_FILES ? Buffer.from(`${OPEN_FILES}/${handle.fd}`) : from;
    return { kind: 'opened', handle, path, stats, names: stats.isDirectory() ? await readdir(path, 'buffer') : [] };
  } catch (error) {
    await handle?.close();
    const problem = messageOf(error).split(',')[0];
    return { kind: 'skipped', leftOut: codeOf(error) === 'ENOENT' ? [] : [{ path: shown, problem }] };
  }
}

async function* copy(from: Buffer, to: Buffer, shown: string): AsyncGenerator<LeftOut> {
  const source = await read(from, shown);
  if (source.kind === 'skipped') return yield* source.leftOut;
  if (source.kind === 'link') return rm(to, { force: true }).then(() => symlink(source.target, to));

  const { handle, path, stats, names } = source;
  try {
    if (stats.isDirectory()) {
      if (!(await lstat(to).catch(() => undefined))?.isDirectory()) await mkdir(to);
      // A read-only copy could be neither filled nor deleted.
      await chmod(to, stats.mode | 0o700);
      for (const name of names) yield* copy(inside(path, name), inside(to, name), `${shown}/${name}`);
    } else {
      await rm(to, { force: true });
      await copyFile(path, to, constants.COPYFILE_EXCL);
    }
    await utimes(to, stats.atime, stats.mtime);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT' || existsSync(path)) throw error;
  } finally {
    await handle.close();
  }
}

/** A link is copied as a link, and what has gone since it was listed is skipped. Throws if it cannot write. */
export async function copyFolders(from: string, to: string): Promise<LeftOut[]> {
  const leftOut: LeftOut[] = [];
  for (const name of FOLDERS) {
    const source = join(from, name);
    for await (const each of copy(Buffer.from(source), Buffer.from(join(to, name)), source)) leftOut.push(each);
  }
  return leftOut;
}
