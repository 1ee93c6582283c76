import { existsSync } from 'node:fs';
import { cp, lstat, mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { StateConfig } from '../../config/config.js';
import { WORKSPACES } from '../../config/folders.js';
import { OperatorError } from '../../core/errors.js';
import { runClient } from './programs.js';

export const DUMP = 'database.dump';
const FOLDERS = [WORKSPACES, 'judge-runs'];

/** A link that an agent has made is copied as a link, and never followed. */
export async function copyFolders(from: string, to: string): Promise<void> {
  for (const name of FOLDERS.filter((each) => existsSync(join(from, each)))) {
    await cp(join(from, name), join(to, name), {
      recursive: true,
      verbatimSymlinks: true,
      preserveTimestamps: true,
      filter: isCopyable,
    });
  }
}

/** Leaves out pipes and sockets, and what has gone since it was listed. */
const isCopyable = (path: string): Promise<boolean> =>
  lstat(path).then(
    (found) => found.isFile() || found.isDirectory() || found.isSymbolicLink(),
    () => false,
  );

/** The folder gets its name only once it is whole. The queue is left out, since it is rebuilt from the sessions. */
export async function backUp(state: StateConfig, url: string, folder: string): Promise<void> {
  if (existsSync(folder)) throw new OperatorError(`${folder} exists already. Name a new folder for the backup.`);
  const draft = `${folder}.${process.pid}.partial`;
  await mkdir(dirname(folder), { recursive: true });
  await mkdir(draft, { mode: 0o700 });
  try {
    await runClient(state, 'pg_dump', url, [
      '--format=custom',
      '--exclude-schema=bullmq',
      `--file=${join(draft, DUMP)}`,
    ]);
    await copyFolders(state.dataDir, draft);
    await rename(draft, folder);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}
