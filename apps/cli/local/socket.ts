import { once } from 'node:events';
import { chmod, realpath, rm } from 'node:fs/promises';
import { connect, type Server, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { makeDataFolder } from '../../../libs/config/folders.js';
import { derivedId } from '../../../libs/core/ids.js';
import { isOurs, makePrivate } from '../../../libs/store/cluster/layout.js';

/** macOS's limit. Linux allows 107. */
const MAX_PATH_BYTES = 103;

export type SocketName = 'daemon' | 'keeper';

/** Follows from the data folder alone, so that every process agrees on it. */
async function pathOf(dataDir: string, name: SocketName): Promise<string> {
  const folder = join(await realpath(dataDir), 'run');
  const nearby = join(folder, `${name}.sock`);
  if (Buffer.byteLength(nearby) <= MAX_PATH_BYTES) return nearby;
  return `/tmp/agate-${process.geteuid?.()}-${derivedId(folder)}/${name}.sock`;
}

/** Gives nothing when nobody listens, or when the socket's folder is another user's. */
export async function dial(dataDir: string, name: SocketName): Promise<Socket | undefined> {
  const path = await pathOf(dataDir, name).catch(() => undefined);
  if (path === undefined || !(await isOurs(dirname(path)))) return undefined;
  // An error is followed by `close`, which is what callers listen for.
  const socket = connect(path).on('error', () => {});
  return once(socket, 'connect').then(
    () => socket,
    () => undefined,
  );
}

/** Listens where only this user can connect. It replaces the socket that a dead process has left. */
export async function listen(server: Server, dataDir: string, name: SocketName): Promise<void> {
  await makeDataFolder(dataDir);
  const path = await pathOf(dataDir, name);
  await makePrivate(dirname(path));
  await rm(path, { force: true });
  await once(server.listen(path), 'listening');
  await chmod(path, 0o600);
}
