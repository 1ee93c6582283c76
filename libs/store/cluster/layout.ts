import { chmod, lstat, mkdir, readFile, realpath } from 'node:fs/promises';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { codeOf, OperatorError } from '../../core/errors.js';
import { derivedId } from '../../core/ids.js';

export const ROLE = 'agate';
/** Only names the socket: the server opens no TCP port. */
export const PORT = 5432;
const SOCKET_NAME = `.s.PGSQL.${PORT}`;
/** macOS's limit. Linux allows 107. */
const MAX_SOCKET_BYTES = 103;
const STATUS_LINE = 7;

/** The files of a private cluster. They follow from the data folder alone, so every process agrees on them. */
export interface Layout {
  /** Holds all the rest, and is closed to other users. */
  home: string;
  data: string;
  /** Where `initdb` works. It becomes `data` once it is complete. */
  draft: string;
  /** Locked by the Agate process that runs the cluster. */
  ownerLock: string;
  /** Locked for as long as any Postgres process lives. */
  serverLock: string;
  logFile: string;
  socket: string;
}

const homeOf = (dataDir: string): string => join(dataDir, 'postgres');

/** The data folder must exist. */
export async function layoutOf(dataDir: string): Promise<Layout> {
  const home = homeOf(await realpath(dataDir));
  const nearby = join(home, SOCKET_NAME);
  const fits = Buffer.byteLength(nearby) <= MAX_SOCKET_BYTES;
  return {
    home,
    data: join(home, 'data'),
    draft: join(home, 'draft'),
    ownerLock: join(home, 'agate.lock'),
    serverLock: join(home, 'server.lock'),
    logFile: join(home, 'server.log'),
    // Not under TMPDIR, which differs between processes and may be long itself. The folder is kept after a stop, so
    // that no other user can take its name while a worker is waiting to reconnect.
    socket: fits ? nearby : join(`/tmp/agate-${process.geteuid?.()}-${derivedId(home)}`, SOCKET_NAME),
  };
}

/** Spells out what PGPORT or PGSSLMODE in the environment would otherwise decide. */
export const urlOf = ({ socket }: Layout): string =>
  `postgresql://${ROLE}@localhost:${PORT}/postgres?host=${encodeURIComponent(dirname(socket))}&sslmode=disable`;

/** Not a link, and not a folder that another user made first. */
export async function isOurs(folder: string): Promise<boolean> {
  const found = await lstat(folder).catch(() => undefined);
  return found?.isDirectory() === true && found.uid === process.geteuid?.();
}

/** Whoever reaches the socket is trusted, so its folder is the whole of access control. */
export async function makePrivate(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  if (!(await isOurs(folder))) {
    throw new OperatorError(
      `${folder} guards the database, so it must be a real folder that belongs to the user who runs Agate. Run Agate as its owner, or change the owner with chown -R.`,
    );
  }
  await chmod(folder, 0o700);
}

export const isListening = ({ socket }: Layout): Promise<boolean> =>
  new Promise((resolve) => {
    const probe = connect(socket, () => {
      probe.destroy();
      resolve(true);
    }).on('error', () => resolve(false));
  });

async function linesOf(file: string): Promise<string[]> {
  try {
    return (await readFile(file, 'utf8')).split('\n');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return [];
    throw error;
  }
}

/** The major version of Postgres that made the cluster, if there is one yet. */
export async function majorOf(dataDir: string): Promise<number | undefined> {
  const [version] = await linesOf(join(homeOf(dataDir), 'data/PG_VERSION'));
  return Number(version) || undefined;
}

/** What the last server wrote of itself. If it was killed, the pid may belong to another program by now. */
export async function lastServerOf({ data }: Layout): Promise<{ pid?: number; ready: boolean }> {
  const lines = await linesOf(join(data, 'postmaster.pid'));
  return { pid: Math.abs(Number(lines[0])) || undefined, ready: lines[STATUS_LINE]?.trim() === 'ready' };
}
