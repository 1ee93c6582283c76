import { closeSync, existsSync } from 'node:fs';
import { mkdtemp, readdir, rename } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../../libs/core/errors.js';
import { discard } from '../../../libs/crucible/bench.js';
import { stopLeftovers } from '../../../libs/store/cluster/launch.js';
import { isOurs } from '../../../libs/store/cluster/layout.js';
import { tryLock } from '../../../libs/store/cluster/lock.js';
import type { Boot } from '../boot.js';

const PREFIX = 'agate-scratch-';
/** Held by the process that uses the folder. The kernel lets go of it when that process dies. */
const LOCK = 'in-use.lock';

async function discardIfAbandoned(folder: string): Promise<void> {
  if (!(await isOurs(folder)) || !existsSync(join(folder, LOCK))) return;
  const lock = await tryLock(join(folder, LOCK));
  if (lock === undefined) return;
  try {
    await stopLeftovers(folder);
    await discard(folder);
  } finally {
    closeSync(lock);
  }
}

/** Makes a temporary folder that lasts until the boot closes. It first clears away those that a killed command left. */
export async function makeScratchFolder({ log, defer }: Pick<Boot, 'log' | 'defer'>, root = tmpdir()): Promise<string> {
  for (const name of (await readdir(root)).filter((each) => each.startsWith(PREFIX))) {
    await discardIfAbandoned(join(root, name)).catch((error: unknown) =>
      log.warn(`${join(root, name)} is left from an earlier run, and could not be removed. ${messageOf(error)}`),
    );
  }

  const folder = await mkdtemp(join(root, PREFIX));
  // The lock gets its name only once it is held, so that no other command takes a new folder for an abandoned one.
  const draft = join(folder, `${LOCK}.new`);
  const lock = await tryLock(draft);
  defer(() => discard(folder).finally(() => lock !== undefined && closeSync(lock)));
  await rename(draft, join(folder, LOCK));
  return folder;
}
