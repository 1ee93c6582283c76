import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { StateConfig } from '../../config/config.js';
import { messageOf, OperatorError } from '../../core/errors.js';
import { findPostgres } from '../../programs/find.js';
import { majorOf } from '../cluster/layout.js';
import { withLibpq } from '../connection/libpq.js';
import { type Target, targetOf } from '../connection/url.js';

type Program = 'pg_dump' | 'pg_restore' | 'psql';

export async function pathOf(state: StateConfig, program: Program): Promise<string> {
  const major = state.databaseUrl ? undefined : await majorOf(state.dataDir);
  const postgres = await findPostgres({ folder: state.postgresBin, major });
  if (postgres) return join(postgres.folder, program);
  throw new OperatorError(`${program} is not installed. Install Postgres, or set AGATE_POSTGRES_BIN to its programs.`);
}

/** Throws the failure of `execFile` again, with what the program said and without its command line. */
export const failureOf =
  (program: Program) =>
  (error: unknown): never => {
    throw new OperatorError(
      `${program} failed: ${messageOf(error).split('\n').slice(1).join('\n').trim() || messageOf(error)}`,
    );
  };

/** All is read and made as the URL's user, or as the role in its `options`. These programs choose their other settings. */
export const ownerArgs = ({ settings: { role } }: Target): string[] => [
  '--no-owner',
  '--no-acl',
  ...(role ? [`--role=${role}`] : []),
];

/** Runs `pg_dump` or `pg_restore` on a database. */
export async function runClient(
  state: StateConfig,
  program: 'pg_dump' | 'pg_restore',
  url: string,
  args: string[],
): Promise<void> {
  const path = await pathOf(state, program);
  const target = targetOf(url);
  await withLibpq(target, ({ conninfo, env }) =>
    promisify(execFile)(path, [`--dbname=${conninfo}`, '--no-password', ...ownerArgs(target), ...args], { env }),
  ).catch(failureOf(program));
}
