import { closeSync, fsync, openSync } from 'node:fs';
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { OperatorError } from '../../core/errors.js';
import type { Postgres } from '../../programs/find.js';
import { launch } from './launch.js';
import { type Layout, ROLE } from './layout.js';
import { nonRootPrefix } from './os-user.js';

const OPTIONS = [
  `--username=${ROLE}`,
  '--auth-local=trust',
  '--auth-host=reject',
  '--encoding=UTF8',
  '--locale=C',
  '--wal-segsize=4',
  '--no-sync',
];
const PARALLEL_SYNCS = 16;

async function sync(path: string): Promise<void> {
  const file = openSync(path, 'r');
  await promisify(fsync)(file).finally(() => closeSync(file));
}

/** `initdb` would do this one file at a time. */
async function syncTree(folder: string): Promise<void> {
  const names = ['.', ...(await readdir(folder, { recursive: true }))].values();
  const work = async (): Promise<void> => {
    for (const name of names) await sync(join(folder, name));
  };
  await Promise.all(Array.from({ length: PARALLEL_SYNCS }, work));
}

/** The cluster gets its final name only once it is whole and on disk, so an interrupted start leaves just a draft. */
export async function createCluster(layout: Layout, postgres: Postgres, onCreating: () => void): Promise<void> {
  const { child, ended } = await launch(layout, async () => {
    await rm(layout.draft, { recursive: true, force: true });
    await mkdir(layout.draft, { mode: 0o700 });
    const initdb = [join(postgres.folder, 'initdb'), `--pgdata=${layout.draft}`, ...OPTIONS];
    return { words: [...(await nonRootPrefix(layout.draft)), ...initdb] };
  });
  onCreating();
  const lastLines = await ended;
  if (child.exitCode !== 0) {
    throw new OperatorError(`Postgres could not create its database in ${layout.home}. It said:\n${lastLines}`);
  }
  await syncTree(layout.draft);
  await rename(layout.draft, layout.data);
  await sync(layout.home);
}
