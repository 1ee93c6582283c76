import { mkdir, open, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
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
];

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
  await rename(layout.draft, layout.data);
  const home = await open(layout.home);
  await home.sync().finally(() => home.close());
}
