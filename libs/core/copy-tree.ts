import { constants, existsSync, type Stats } from 'node:fs';
import {
  copyFile,
  type FileHandle,
  lstat,
  lutimes,
  mkdir,
  open,
  readdir,
  readlink,
  rename,
  rm,
  symlink,
} from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { codeOf, messageOf } from './errors.js';

/** A path through here leads to what was opened, even if an agent has put a link in its place since. */
const OPEN_FILES = existsSync('/proc/self/fd') ? '/proc/self/fd' : undefined;
/** A file is copied under this name and then renamed, so that a crash leaves no half of one in its place. */
const DRAFT = Buffer.from('.agate-copy.tmp');

export interface LeftOut {
  path: string;
  /** Why it could not be read. Missing for a pipe, a socket or a device, which holds no data. */
  problem?: string;
}

/** Says whether to copy an entry. `target` is what is already in its place, if anything. */
export type CopyFilter = (source: Stats, target: Stats | undefined) => boolean;

type Source =
  | { kind: 'link'; target: Buffer }
  | { kind: 'opened'; handle: FileHandle; path: Buffer; stats: Stats; names: Buffer[] }
  | { kind: 'skipped'; leftOut: LeftOut[] };

/** Names are bytes, since they need not be UTF-8. */
const inside = (folder: Buffer, name: Buffer): Buffer => Buffer.concat([folder, Buffer.from('/'), name]);

const pinned = ({ fd }: FileHandle, path: Buffer): Buffer => (OPEN_FILES ? Buffer.from(`${OPEN_FILES}/${fd}`) : path);

const holdsData = (stats: Stats): boolean => stats.isFile() || stats.isDirectory();

async function read(from: Buffer, shown: string, isWanted: (source: Stats) => boolean): Promise<Source> {
  let handle: FileHandle | undefined;
  try {
    const found = await lstat(from);
    if (!isWanted(found)) return { kind: 'skipped', leftOut: [] };
    if (found.isSymbolicLink()) return { kind: 'link', target: await readlink(from, 'buffer') };
    if (!holdsData(found)) return { kind: 'skipped', leftOut: [{ path: shown }] };
    handle = await open(from, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = await handle.stat();
    if (!holdsData(stats)) throw new Error('it was replaced during the copy');
    const path = pinned(handle, from);
    return { kind: 'opened', handle, path, stats, names: stats.isDirectory() ? await readdir(path, 'buffer') : [] };
  } catch (error) {
    await handle?.close();
    const problem = messageOf(error).split(',')[0];
    return { kind: 'skipped', leftOut: codeOf(error) === 'ENOENT' ? [] : [{ path: shown, problem }] };
  }
}

interface Step {
  from: Buffer;
  /** The folder and the name of the copy. */
  folder: Buffer;
  name: Buffer;
  /** The source's path, for a person to read. */
  shown: string;
}

async function* copy({ from, folder, name, shown }: Step, filter: CopyFilter): AsyncGenerator<LeftOut> {
  const to = inside(folder, name);
  const existing = await lstat(to).catch(() => undefined);
  const source = await read(from, shown, (stats) => filter(stats, existing));
  if (source.kind === 'skipped') return yield* source.leftOut;
  if (source.kind === 'link') return rm(to, { force: true }).then(() => symlink(source.target, to));

  const { handle, path, stats, names } = source;
  let target: FileHandle | undefined;
  try {
    if (stats.isDirectory()) {
      if (!existing?.isDirectory()) await mkdir(to);
      target = await open(to, constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW);
      // A read-only copy could be neither filled nor deleted.
      await target.chmod(stats.mode | 0o700);
      for (const each of names) {
        const step = { from: inside(path, each), folder: pinned(target, to), name: each, shown: `${shown}/${each}` };
        yield* copy(step, filter);
      }
      await target.utimes(stats.atime, stats.mtime);
    } else {
      const draft = inside(folder, DRAFT);
      await rm(draft, { force: true });
      await copyFile(path, draft, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
      await lutimes(draft, stats.atime, stats.mtime);
      await rename(draft, to);
    }
  } catch (error) {
    if (codeOf(error) !== 'ENOENT' || existsSync(path)) throw error;
  } finally {
    await target?.close();
    await handle.close();
  }
}

/**
 * Copies a folder that an agent may be working in, and returns what it could not read. No link is followed on either
 * side: a link is copied as a link. What has gone since it was listed is skipped. Throws if it cannot write.
 */
export async function copyTree(from: string, to: string, filter: CopyFilter = () => true): Promise<LeftOut[]> {
  const step = {
    from: Buffer.from(from),
    folder: Buffer.from(dirname(to)),
    name: Buffer.from(basename(to)),
    shown: from,
  };
  const leftOut: LeftOut[] = [];
  for await (const each of copy(step, filter)) leftOut.push(each);
  return leftOut;
}
