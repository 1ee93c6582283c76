import { randomUUID } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type pg from 'pg';
import { z } from 'zod';
import { codeOf, messageOf, OperatorError } from '../core/errors.js';
import { sha256 } from '../core/ids.js';
import type { Log } from '../core/log.js';
import { packageFile } from '../core/package.js';
import { connect, explainFailure } from './connection/connect.js';
import { quoted, targetOf } from './connection/url.js';

const UNDEFINED_TABLE = '42P01';

/** Prisma's own lock and table, so that its CLI and Agate can work on one database. */
const LOCK_ID = 72707369;
const CREATE_HISTORY = `
  CREATE TABLE IF NOT EXISTS _prisma_migrations (
    id varchar(36) PRIMARY KEY,
    checksum varchar(64) NOT NULL,
    finished_at timestamptz,
    migration_name varchar(255) NOT NULL,
    logs text,
    rolled_back_at timestamptz,
    started_at timestamptz NOT NULL DEFAULT now(),
    applied_steps_count integer NOT NULL DEFAULT 0
  )`;
const READ_HISTORY = `
  SELECT migration_name AS name, checksum, finished_at IS NOT NULL AS finished
  FROM _prisma_migrations WHERE rolled_back_at IS NULL ORDER BY migration_name`;
const RECORD = `
  INSERT INTO _prisma_migrations (id, migration_name, checksum, finished_at, applied_steps_count)
  VALUES ($1, $2, $3, clock_timestamp(), 1)`;

/** The first migration has this line. It takes a right to the whole database, which the owner of one schema may lack. */
const CREATE_PUBLIC = 'CREATE SCHEMA IF NOT EXISTS "public";';

interface Migration {
  name: string;
  sql: string;
  checksum: string;
}

const appliedRow = z.object({ name: z.string(), checksum: z.string(), finished: z.boolean() });
type Applied = z.infer<typeof appliedRow>;

export const SHIPPED_MIGRATIONS: string = packageFile('prisma/migrations');

async function readMigrations(folder: string): Promise<Migration[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const names = entries.filter((entry) => entry.isDirectory()).map((entry) => entry.name);
  return Promise.all(
    names.sort().map(async (name) => {
      const sql = await readFile(join(folder, name, 'migration.sql'), 'utf8');
      return { name, sql: sql.replace(CREATE_PUBLIC, ''), checksum: sha256(sql) };
    }),
  );
}

/** Creates the schema that the URL names, if it is missing. */
export async function ensureSchema(client: pg.Client, url: string): Promise<void> {
  const { schema } = targetOf(url);
  if (!schema || (await client.query('SELECT FROM pg_namespace WHERE nspname = $1', [schema])).rowCount) return;
  await client.query(`SELECT pg_advisory_xact_lock(${LOCK_ID}); CREATE SCHEMA IF NOT EXISTS ${quoted(schema)}`);
}

const refusal = (reason: string): OperatorError => new OperatorError(`${reason} The database was not changed.`);

async function requireUtf8(client: pg.Client): Promise<void> {
  const { rows } = await client.query('SHOW server_encoding');
  const encoding = z.string().parse(rows[0]?.server_encoding);
  if (encoding === 'UTF8') return;
  throw refusal(`The database is encoded in ${encoding}, which cannot hold every message. Create one in UTF8.`);
}

async function readHistory(client: pg.Client): Promise<Applied[]> {
  try {
    return z.array(appliedRow).parse((await client.query(READ_HISTORY)).rows);
  } catch (error) {
    if (codeOf(error) === UNDEFINED_TABLE) return [];
    throw error;
  }
}

/** Refuses a history that these migrations did not write. */
function nextOf(migrations: Migration[], history: Applied[]): Migration | undefined {
  for (const { name, checksum, finished } of history) {
    const known = migrations.find((migration) => migration.name === name);
    if (!known) {
      throw refusal(
        `The database has the migration ${name}, from a newer Agate or another program. Upgrade Agate, or give it a database of its own.`,
      );
    }
    if (known.checksum !== checksum) {
      throw refusal(`The migration ${name} was edited after it was applied. Restore its file, or reinstall Agate.`);
    }
    if (!finished)
      throw refusal(`The migration ${name} was left unfinished. Settle it with \`prisma migrate resolve\`.`);
  }
  return migrations.find(({ name }) => !history.some((applied) => applied.name === name));
}

/** Reads the history again under the lock, since another process may have got there first. */
async function applyNext(client: pg.Client, migrations: Migration[], log: Log): Promise<void> {
  await client.query(
    `BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(${LOCK_ID}); ${CREATE_HISTORY}`,
  );
  const next = nextOf(migrations, await readHistory(client));
  if (next) {
    // The commit of the last one takes all the others to the disk.
    if (next !== migrations.at(-1)) await client.query('SET LOCAL synchronous_commit = off');
    await client.query(next.sql).catch((error: unknown) => {
      throw new OperatorError(
        `The migration ${next.name} failed and was rolled back: ${messageOf(error)}. Agate needs a database of its own, and a user who may change its tables.`,
      );
    });
    await client.query(RECORD, [randomUUID(), next.name, next.checksum]);
  }
  await client.query('COMMIT');
  if (next) log.info({ migration: next.name }, 'Applied a migration');
}

/** An empty table that exists from the start of a restore to its end. */
export const RESTORING = 'agate_restoring';

async function requireUsable(client: pg.Client): Promise<void> {
  await requireUtf8(client);
  if (!(await client.query('SELECT WHERE to_regclass($1) IS NOT NULL', [RESTORING])).rowCount) return;
  throw refusal(
    'A restore into this database is under way, or was cut off. If it was, restore again into an empty one.',
  );
}

/** Brings a database up to date. Any number of processes may do so at once. */
export const migrate = (url: string, log: Log, folder = SHIPPED_MIGRATIONS): Promise<void> =>
  apply(url, log, folder, requireUsable);

export const migrateRestored = (url: string, log: Log): Promise<void> =>
  apply(url, log, SHIPPED_MIGRATIONS, requireUtf8);

async function apply(
  url: string,
  log: Log,
  folder: string,
  check: (client: pg.Client) => Promise<void>,
): Promise<void> {
  const migrations = await readMigrations(folder);
  const client = await connect(url).catch(explainFailure);
  try {
    await check(client);
    await ensureSchema(client, url);
    while (nextOf(migrations, await readHistory(client))) await applyNext(client, migrations, log);
  } catch (error) {
    if (error instanceof OperatorError) throw error;
    throw new OperatorError(
      `Cannot prepare the database: ${messageOf(error)}. Check the server, and that the user in DATABASE_URL may create tables.`,
    );
  } finally {
    await client.end(); // Also rolls back a transaction that failed.
  }
}
