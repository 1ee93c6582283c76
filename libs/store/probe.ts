import { readdirSync } from 'node:fs';
import pg from 'pg';
import { z } from 'zod';
import { codeOf, messageOf } from '../core/errors.js';
import { type Finding, failed, ok, warning } from '../core/finding.js';
import { silentLog } from '../core/log.js';
import { OLDEST_POSTGRES } from '../programs/find.js';
import { migrate, SHIPPED_MIGRATIONS } from './migrate.js';

const TIMEOUT_MS = 10_000;
const MIGRATIONS = 'migrations';

const READ_FACTS = `
  SELECT current_setting('server_version_num')::int / 10000 AS major,
    current_setting('server_encoding') AS encoding,
    current_setting('transaction_read_only')::boolean AS "isReadOnly",
    to_regclass('_prisma_migrations') IS NOT NULL AS "hasHistory",
    has_schema_privilege(current_schema(), 'CREATE') AS "mayCreate"`;
const READ_APPLIED = 'SELECT migration_name AS name FROM _prisma_migrations WHERE rolled_back_at IS NULL';

const factsRow = z.object({
  major: z.number(),
  encoding: z.string(),
  isReadOnly: z.boolean(),
  hasHistory: z.boolean(),
  mayCreate: z.boolean().nullable(),
});
type Facts = z.infer<typeof factsRow>;

const appliedRow = z.object({ name: z.string() });

const shippedNames = (): string[] =>
  readdirSync(SHIPPED_MIGRATIONS, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []));

async function checkMigrations(url: string, client: pg.Client, { hasHistory, mayCreate }: Facts): Promise<Finding> {
  const applied = hasHistory ? (await client.query(READ_APPLIED)).rows.map((row) => appliedRow.parse(row).name) : [];
  const shipped = shippedNames();
  const pending = shipped.filter((name) => !applied.includes(name));
  if (pending.length === 0 || applied.some((name) => !shipped.includes(name))) {
    // With nothing to apply, or with a history that it refuses, `migrate` only reads.
    return migrate(url, silentLog).then(
      () => ok(MIGRATIONS, 'up to date'),
      (error: unknown) => failed(MIGRATIONS, messageOf(error)),
    );
  }
  const count = `${pending.length} of ${shipped.length} not applied`;
  return mayCreate
    ? warning(MIGRATIONS, `${count}. Start Agate, which applies them.`)
    : failed(MIGRATIONS, `${count}, and the user may not create tables. Make it the owner of the database.`);
}

async function inspect(url: string, client: pg.Client): Promise<Finding[]> {
  const facts = factsRow.parse((await client.query(READ_FACTS)).rows[0]);
  if (facts.major < OLDEST_POSTGRES) {
    return [failed('Postgres', `This version is too old. Use ${OLDEST_POSTGRES} or later.`)];
  }
  if (facts.encoding !== 'UTF8') {
    return [failed('Postgres', `The database is encoded in ${facts.encoding}. Create one in UTF8.`)];
  }
  if (facts.isReadOnly) {
    return [
      failed('Postgres', 'It is read-only. Point DATABASE_URL at the primary, and check that it has storage left.'),
    ];
  }
  return [ok('Postgres', `version ${facts.major}`), await checkMigrations(url, client, facts)];
}

/** Checks a database and its migrations, and writes nothing. */
export async function probeDatabase(url: string): Promise<Finding[]> {
  const client = new pg.Client({
    connectionString: url,
    connectionTimeoutMillis: TIMEOUT_MS,
    query_timeout: TIMEOUT_MS,
  });
  client.on('error', () => {}); // The query that a lost connection interrupts reports it.
  try {
    await client.connect();
    return await inspect(url, client);
  } catch (error) {
    const fix = 'Check that the server is running, and the address, user, password and database name in DATABASE_URL.';
    return [failed('Postgres', `${messageOf(error) || codeOf(error)}. ${fix}`)];
  } finally {
    await client.end();
  }
}
