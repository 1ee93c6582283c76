import type { Dirent } from 'node:fs';
import { opendir, stat } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { ToolFailure } from '../tool.js';
import { inFolder } from './folder.js';
import { isWithin } from './paths.js';
import { explained, isAmong, locate, onDisk, type Workspace } from './workspace.js';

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
  return entries;
}

/** The names in a folder that are overlays, or lead to one. They need not be on the disk there. */
const overlaidIn = ({ overlays }: Workspace, folder: string): string[] =>
  [...overlays.keys()]
    .filter((path) => path !== folder && isWithin(folder, path))
    .flatMap((path) => relative(folder, path).split(sep, 1));

/** The names in a folder, in order, each with its kind. */
async function list(workspace: Workspace, folder: string, room: number): Promise<[string, Entry['kind']][]> {
  const { root, real } = onDisk(workspace, folder);
  const overlaid = overlaidIn(workspace, folder);
  const reading = inFolder({ root, folder: real }, (pinned) => entriesIn(pinned, room));
  const entries = await (overlaid.length > 0 ? reading.catch(skipIfUnreadable) : reading);
  const kinds = new Map(entries.map((entry) => [entry.name, kindOf(entry)]));
  for (const name of overlaid) kinds.set(name, 'folder');
  return [...kinds].sort(([a], [b]) => (a < b ? -1 : 1));
}

/** What lies under a path, nearest first. Links are not followed, and hidden files do not appear. */
export async function* walk(workspace: Workspace, path: string, signal: AbortSignal): AsyncGenerator<Entry> {
  const { root, hidden } = workspace;
  const start = await locate(workspace, path);
  if (overlaidIn(workspace, start).length === 0) {
    const kind = kindOf(await explained(path, () => stat(onDisk(workspace, start).real)));
    if (kind !== 'folder') return yield { path: relative(root, start), kind };
  }

  const folders = [start];
  let room = MAX_ENTRIES;
  for (const folder of folders) {
    const listing = list(workspace, folder, room);
    const entries = await (folder === start ? explained(path, () => listing) : listing.catch(skipIfUnreadable));
    room -= entries.length;
    for (const [name, kind] of entries) {
      signal.throwIfAborted();
      const located = join(folder, name);
      if (isAmong(hidden, located)) continue;
      if (kind === 'folder' && !BULKY.includes(name)) folders.push(located);
      yield { path: relative(root, located), kind };
    }
  }
}

function skipIfUnreadable(error: unknown): never[] {
  if (error instanceof ToolFailure) throw error;
  return [];
}
