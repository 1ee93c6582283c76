import { existsSync } from 'node:fs';
import { access, constants, statfs } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname } from 'node:path';
import { codeOf } from '../core/errors.js';

const LOW_SHARE = 0.05;
const LOW_BYTES = 2e9;
/** With less, one upload and the log that Postgres writes for it may not fit. */
const FULL_BYTES = 64e6;

export const isNearlyFull = (freeBytes: number, totalBytes: number): boolean =>
  freeBytes < Math.min(totalBytes * LOW_SHARE, LOW_BYTES);

export interface Disk {
  state: 'ok' | 'nearly full' | 'full';
  freeBytes: number;
}

/** Gives nothing for a folder that does not exist: a process that has no data folder has no disk to watch. */
export async function readDisk(folder: string): Promise<Disk | undefined> {
  const disk = await statfs(folder).catch(() => undefined);
  if (!disk) return undefined;
  // A disk that has run out of inodes takes no new file, however small.
  const freeBytes = disk.files > 0 && disk.ffree === 0 ? 0 : disk.bavail * disk.bsize;
  if (!isNearlyFull(freeBytes, disk.blocks * disk.bsize)) return { state: 'ok', freeBytes };
  return { state: freeBytes < FULL_BYTES ? 'full' : 'nearly full', freeBytes };
}

export const describeRoom = ({ freeBytes }: Disk): string =>
  `${Math.floor(freeBytes / 1e6)} MB are free on ${hostname()}.`;

export const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

/** The system's code for why a folder cannot be written or made, if it cannot. */
export const whyUnwritable = (folder: string): Promise<string | undefined> =>
  // The slash makes a file in the folder's place an error.
  access(`${nearestExisting(folder)}/`, constants.W_OK).then(() => undefined, codeOf);
