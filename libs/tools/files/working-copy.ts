import type { Stats } from 'node:fs';
import { rename, stat, writeFile } from 'node:fs/promises';
import { copyTree } from '../../core/copy-tree.js';

function shouldReplace(source: Stats, copy: Stats): boolean {
  if (!source.isDirectory()) return !copy.isDirectory() && source.mtime > copy.mtime;
  // A folder that the agent has closed stays closed.
  return copy.isDirectory() && (copy.mode & 0o700) === 0o700;
}

/**
 * Brings what has changed in `source` since the last update into `copy`. Nothing ever flows back. What was deleted
 * from the copy stays deleted, and of two versions of a file the later one wins. The file `stamp` keeps the time of the
 * last update, and lies outside both folders.
 */
export async function updateWorkingCopy(source: string, copy: string, stamp: string): Promise<void> {
  const root = await stat(source);
  const since = (await stat(stamp).catch(() => undefined))?.mtimeMs ?? 0;
  // The time is taken first, by the file system's own clock, and counts only once the update is complete.
  const draft = `${stamp}.tmp`;
  await writeFile(draft, 'The time of this file is that of the last update.\n');
  await copyTree(source, copy, (entry, existing) => {
    const hasChanged = entry.ctimeMs >= since;
    if (!existing) return hasChanged || entry.ino === root.ino;
    return (hasChanged || entry.isDirectory()) && shouldReplace(entry, existing);
  });
  await rename(draft, stamp);
}
