import { readlink } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { z } from 'zod';
import { ToolFailure } from '../tool.js';
import type { Overlays } from './uploads.js';

const MAX_LINKS = 40;
const PATH_CHARACTERS = 1024;

export const pathArgument = z
  .string()
  .refine((path) => path.length <= PATH_CHARACTERS, `A path has at most ${PATH_CHARACTERS} characters.`)
  .refine((path) => !path.includes('\0') && path.isWellFormed(), 'A path cannot hold NUL or half a character.');

/** Whether `path` is `folder` or lies under it. Both are absolute, and no link is looked at. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** If a path lies in an overlay, gives the overlay's real folder as `root`, and the path's place in that. */
export function inOverlay(overlays: Overlays | undefined, path: string): { root: string; real: string } | undefined {
  for (let shownAt = path; overlays?.size && shownAt !== dirname(shownAt); shownAt = dirname(shownAt)) {
    const root = overlays.get(shownAt);
    if (root !== undefined) return { root, real: join(root, relative(shownAt, path)) };
  }
  return undefined;
}

/**
 * Like `realpath`, but the end of the path need not exist. Each link on the way is added to `links`. A link in an
 * overlay is followed from where it appears, as it is in the shell.
 */
export async function follow(path: string, links: string[] = [], overlays?: Overlays): Promise<string> {
  const parent = dirname(path);
  if (parent === path || overlays?.has(path)) return path;
  const here = join(await follow(parent, links, overlays), basename(path));
  const target = await readlink(inOverlay(overlays, here)?.real ?? here).catch(() => undefined);
  if (target === undefined) return here;
  if (links.push(here) > MAX_LINKS) throw new ToolFailure('That path runs through a loop of links. Use another.');
  return follow(resolve(dirname(here), target), links, overlays);
}
