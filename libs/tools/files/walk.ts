import type { Dirent } from 'node:fs';
import { opendir, stat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { ToolFailure } from '../tool.js';
import { inFolder } from './folder.js';
import { explained, isAmong, locate, type Workspace } from './workspace.js';

const MAX_ENTRIES = 100_000;

/** Listed, but entered only when a path names them. */
const BULKY = ['.git', 'node_modules'];

export interface Entry {
  /** From the workspace's root. */
  path: string;
  kind: 'file' | 'folder' | 'other';
}

const kindOf = (found: Pick<Dirent, 'isFile' | 'isDirectory'>): Entry['kind'] =>
  found.isFile() ? 'file' : found.isDirectory() ? 'folder' : 'other';

async function entriesIn(folder: string, room: number): Promise<Dirent[]> {
  const entries: Dirent[] = [];
  for await (const entry of await opendir(folder)) {
    if (entries.push(entry) > room)
      throw new ToolFailure(`There are over ${MAX_ENTRIES} files here. Name a subfolder.`);
  }
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** What lies under a path, nearest first. Links are not followed, and hidden files do not appear. */
export async function* walk(workspace: Workspace, path: string, signal: AbortSignal): AsyncGenerator<Entry> {
  const { root, hidden } = workspace;
  const start = await locate(workspace, path);
  const kind = kindOf(await explained(path, () => stat(start)));
  if (kind !== 'folder') return yield { path: relative(root, start), kind };

  const folders = [start];
  let room = MAX_ENTRIES;
  for (const folder of folders) {
    const read = (): Promise<Dirent[]> => inFolder({ root, folder }, (pinned) => entriesIn(pinned, room));
    const entries = await (folder === start ? explained(path, read) : read().catch(skipIfUnreadable));
    room -= entries.length;
    for (const entry of entries) {
      signal.throwIfAborted();
      const real = join(folder, entry.name);
      if (isAmong(hidden, real)) continue;
      if (entry.isDirectory() && !BULKY.includes(entry.name)) folders.push(real);
      yield { path: relative(root, real), kind: kindOf(entry) };
    }
  }
}

function skipIfUnreadable(error: unknown): Dirent[] {
  if (error instanceof ToolFailure) throw error;
  return [];
}
