import { randomUUID } from 'node:crypto';
import { constants, lstat, mkdir, open, rename, rm } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { codeOf } from '../../core/errors.js';

const FOLDER_ONLY = constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW;

/**
 * Runs `work` in `folder`, reached from `root` one step at a time and through no link. On Linux `work` gets a path
 * through the open descriptor, as with `openat`, so a shell that swaps a folder for a link meanwhile cannot redirect
 * it. Other systems have no shell tool.
 */
export function inFolder<T>(
  { root, folder, create = false }: { root: string; folder: string; create?: boolean },
  work: (pinned: string) => Promise<T>,
): Promise<T> {
  async function descend(path: string, [next, ...rest]: string[]): Promise<T> {
    const handle = await open(path, FOLDER_ONLY);
    try {
      const pinned = process.platform === 'linux' ? `/proc/self/fd/${handle.fd}` : path;
      if (next === undefined) return await work(pinned);
      if (create) await mkdir(join(pinned, next)).catch(unlessExisting);
      return await descend(join(pinned, next), rest);
    } finally {
      await handle.close();
    }
  }
  return descend(root, relative(root, folder).split(sep).filter(Boolean));
}

export function unlessExisting(error: unknown): void {
  if (codeOf(error) !== 'EEXIST') throw error;
}

/** A reader sees the old content or the new, never a part. A file keeps its permissions; a link is replaced. */
export async function replaceFile(folder: string, name: string, data: Uint8Array): Promise<void> {
  const target = join(folder, name);
  const draft = join(folder, `.agate-${randomUUID()}.tmp`);
  const old = await lstat(target).catch(() => undefined);
  const handle = await open(draft, 'wx');
  try {
    if (old?.isFile()) await handle.chmod(old.mode & 0o777);
    await handle.writeFile(data);
    await handle.sync();
    await rename(draft, target);
  } finally {
    await handle.close();
    await rm(draft, { force: true });
  }
}
