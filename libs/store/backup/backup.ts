import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { StateConfig } from '../../config/config.js';
import { messageOf, OperatorError } from '../../core/errors.js';
import { quoted, targetOf } from '../connection/url.js';
import { copyFolders, type LeftOut } from './copy.js';
import { runClient } from './programs.js';

export const DUMP = 'database.dump';

/** The folder gets its name only at the end. Only Agate's schema is dumped: the queue is rebuilt from the sessions. */
export async function backUp(state: StateConfig, url: string, folder: string): Promise<LeftOut[]> {
  if (existsSync(folder)) throw new OperatorError(`${folder} exists already. Name a new folder for the backup.`);
  const draft = `${folder}.${process.pid}.partial`;
  try {
    await mkdir(dirname(folder), { recursive: true });
    await mkdir(draft, { mode: 0o700 });
    await runClient(state, 'pg_dump', url, [
      '--format=custom',
      `--schema=${quoted(targetOf(url).schema ?? 'public')}`,
      `--file=${join(draft, DUMP)}`,
    ]);
    const leftOut = await copyFolders(state.dataDir, draft);
    await rename(draft, folder);
    return leftOut;
  } catch (cause) {
    // A draft that cannot be removed is named below.
    await rm(draft, { recursive: true, force: true }).catch(() => {});
    const remains = existsSync(draft) ? `\nDelete ${draft}, which is incomplete.` : '';
    throw new OperatorError(`No backup was made in ${folder}: ${messageOf(cause)}${remains}`, { cause });
  }
}
