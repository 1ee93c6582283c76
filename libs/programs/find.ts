import { execFile } from 'node:child_process';
import { access, constants, realpath, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { OperatorError } from '../core/errors.js';
import { type Places, placesHere, programFolders } from './places.js';

export const OLDEST_POSTGRES = 15;
const VERSION_TIMEOUT_MS = 10_000;

export interface Postgres {
  /** Holds `postgres` and `initdb`. */
  folder: string;
  major: number;
}

export interface PostgresWanted {
  /** AGATE_POSTGRES_BIN, which is tried first. */
  folder?: string;
  /** The version of existing data. Without it, any supported version will do. */
  major?: number;
}

async function isProgram(file: string): Promise<boolean> {
  try {
    await access(file, constants.X_OK);
    return (await stat(file)).isFile();
  } catch {
    return false;
  }
}

export async function findIn(folders: string[], name: string): Promise<string | undefined> {
  for (const folder of folders) if (await isProgram(join(folder, name))) return join(folder, name);
  return undefined;
}

export const findProgram = async (name: string, places = placesHere()): Promise<string | undefined> =>
  findIn(await programFolders(places), name);

export const findBubblewrap = (): Promise<string | undefined> => findProgram('bwrap');

async function postgresIn(candidate: string): Promise<Postgres | undefined> {
  try {
    // Through a link to its real folder, so that both programs are of one version.
    const server = await realpath(join(candidate, 'postgres'));
    const folder = dirname(server);
    if (!(await isProgram(join(folder, 'initdb')))) return undefined;
    const { stdout } = await promisify(execFile)(server, ['--version'], { timeout: VERSION_TIMEOUT_MS });
    const major = /\(PostgreSQL\) (\d+)/.exec(stdout)?.[1];
    return major === undefined ? undefined : { folder, major: Number(major) };
  } catch {
    return undefined;
  }
}

export async function findPostgres(
  wanted: PostgresWanted,
  places: Places = placesHere(),
): Promise<Postgres | undefined> {
  const fits = ({ major }: Postgres): boolean =>
    wanted.major === undefined ? major >= OLDEST_POSTGRES : major === wanted.major;

  if (wanted.folder !== undefined) {
    const named = await postgresIn(wanted.folder);
    if (!named || named.major < OLDEST_POSTGRES) {
      throw new OperatorError(
        `AGATE_POSTGRES_BIN is ${wanted.folder}, which holds no working \`postgres\` and \`initdb\` of version ${OLDEST_POSTGRES} or later. Correct it or unset it.`,
      );
    }
    if (fits(named)) return named;
  }
  for (const folder of await programFolders(places)) {
    const found = await postgresIn(folder);
    if (found && fits(found)) return found;
  }
  return undefined;
}
