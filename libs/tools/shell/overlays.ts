import { lstat, rmdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { inFolder } from '../files/folder.js';
import { type Overlays, UPLOADS } from '../files/uploads.js';

/** Each mount slows the start of a command, and bubblewrap takes only so many arguments. */
const MAX_OVERLAYS = 200;

async function newest(overlays: Overlays): Promise<{ shownAt: string; real: string }[]> {
  const dated = await Promise.all(
    [...overlays].map(async ([shownAt, real]) => ({ shownAt, real, at: (await lstat(real)).mtimeMs })),
  );
  return dated.sort((a, b) => b.at - a.at).slice(0, MAX_OVERLAYS);
}

/** Makes a folder, through no link. Returns false if the workspace does not allow that. */
const makeMountPoint = (root: string, folder: string): Promise<boolean> =>
  inFolder({ root, folder, create: true }, async () => true).catch(() => false);

const removeIfEmpty = (root: string, folder: string): Promise<void> =>
  inFolder({ root, folder: dirname(folder) }, (pinned) => rmdir(join(pinned, basename(folder)))).catch(() => {});

/**
 * Calls `run` with the options that mount a workspace's overlays. A mount needs a folder to cover, so the workspace
 * holds an empty one for each while the command runs. No other command sees them, since commands there take turns.
 */
export async function withOverlays<T>(
  root: string,
  overlays: Overlays,
  run: (mounts: string[]) => Promise<T>,
): Promise<T> {
  if (overlays.size === 0) return run([]);
  const shown = await newest(overlays);
  const uploads = join(root, UPLOADS);
  const hadUploads = await lstat(uploads).then(
    () => true,
    () => false,
  );
  try {
    const mounts: string[] = [];
    for (const { shownAt, real } of shown)
      if (await makeMountPoint(root, shownAt)) mounts.push('--bind', real, shownAt);
    return await run(mounts);
  } finally {
    for (const { shownAt } of shown) await removeIfEmpty(root, shownAt);
    if (!hadUploads) await removeIfEmpty(root, uploads);
  }
}
