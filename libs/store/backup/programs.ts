import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { StateConfig } from '../../config/config.js';
import { messageOf, OperatorError } from '../../core/errors.js';
import { findPostgres } from '../../programs/find.js';
import { majorOf } from '../cluster/layout.js';

/** Runs one of Postgres's client programs on a database. Its password is kept off the command line, which anyone can read. */
export async function runClient(
  state: StateConfig,
  program: 'pg_dump' | 'pg_restore',
  url: string,
  args: string[],
): Promise<void> {
  const major = state.databaseUrl ? undefined : await majorOf(state.dataDir);
  const postgres = await findPostgres({ folder: state.postgresBin, major });
  if (!postgres)
    throw new OperatorError(
      `${program} is not installed. Install Postgres, or set AGATE_POSTGRES_BIN to its programs.`,
    );

  const [, start, password, rest] = /^([^/]*\/\/[^:/]*):([^/]*)(@.*)$/.exec(url) ?? [];
  const env = { ...process.env, ...(password && { PGPASSWORD: decodeURIComponent(password) }) };
  const target = `--dbname=${start && rest ? start + rest : url}`;
  await promisify(execFile)(
    join(postgres.folder, program),
    [target, '--no-password', '--no-owner', '--no-acl', ...args],
    { env },
  ).catch((error: unknown) => {
    throw new OperatorError(
      `${program} failed: ${messageOf(error).split('\n').slice(1).join('\n').trim() || messageOf(error)}`,
    );
  });
}
