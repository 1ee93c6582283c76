import { readdirSync } from 'node:fs';
import { z } from 'zod';
import { messageOf } from '../core/errors.js';
import { type Finding, failed, ok, warning } from '../core/finding.js';
import { silentLog } from '../core/log.js';
import { OLDEST_POSTGRES } from '../programs/find.js';
import { targetOf } from './connection/url.js';
import { migrate, SHIPPED_MIGRATIONS } from './migrate.js';
import { checked, type Sql, sql } from './sql.js';
import { openStore, type Store } from './store.js';

const MIGRATIONS = 'migrations';

const readFacts = (schema: string): Sql => sql`
  SELECT current_setting('server_version_num')::int / 10000 AS major,
    current_setting('server_encoding') AS encoding,
    current_setting('transaction_read_only')::boolean AS "isReadOnly",
    to_regclass('_prisma_migrations') IS NOT NULL AS "hasHistory",
    CASE WHEN EXISTS (SELECT FROM pg_namespace WHERE nspname = ${schema}) THEN has_schema_privilege(current_schema(), 'CREATE')
      ELSE has_database_privilege(current_database(), 'CREATE') END AS "mayCreate"`;
const READ_APPLIED = sql`SELECT migration_name AS name FROM _prisma_migrations WHERE rolled_back_at IS NULL`;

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

async function checkMigrations({ url, run }: Store, { hasHistory, mayCreate }: Facts): Promise<Finding> {
  const applied = hasHistory ? (await checked(appliedRow, run(READ_APPLIED))).map(({ name }) => name) : [];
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
    : failed(
        MIGRATIONS,
        `${count}, and the user may not create tables. Make it the owner of the database, or of the schema.`,
      );
}

async function inspect(store: Store): Promise<Finding[]> {
  const { schema = 'public' } = targetOf(store.url);
  const facts = factsRow.parse((await store.run(readFacts(schema)))[0]);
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
  const where = schema === 'public' ? '' : `, schema ${schema}`;
  return [ok('Postgres', `version ${facts.major}${where}`), await checkMigrations(store, facts)];
}

/** Checks a database and its migrations through the pool that Agate works with, and writes nothing. */
export async function probeDatabase(url: string): Promise<Finding[]> {
  const store = openStore(url, silentLog);
  try {
    return await inspect(store);
  } catch (error) {
    return [failed('Postgres', `${messageOf(error)}. Check the server, and the rights of the user in DATABASE_URL.`)];
  } finally {
    await store.close();
  }
}
