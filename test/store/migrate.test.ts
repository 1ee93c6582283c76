import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { OperatorError } from '../../libs/core/errors.js';
import { silentLog } from '../../libs/core/log.js';
import { startCluster } from '../../libs/store/cluster/cluster.js';
import { migrate } from '../../libs/store/migrate.js';
import { createDatabase, createEmptyDatabase, query } from '../support/postgres.js';
import { freePort } from '../support/redis.js';

const FIRST = { '1_first': 'CREATE TABLE a (n int); INSERT INTO a VALUES (1);' };
const SECOND = { '2_second': 'CREATE TABLE b AS SELECT n FROM a;' };

function folderOf(migrations) {
  const folder = mkdtempSync(join(tmpdir(), 'agate-migrations-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, sql] of Object.entries(migrations)) {
    mkdirSync(join(folder, name));
    writeFileSync(join(folder, name, 'migration.sql'), sql);
  }
  return folder;
}

const apply = (url, migrations) => migrate(url, silentLog, folderOf(migrations));
const history = (url) => query(url, 'SELECT * FROM _prisma_migrations ORDER BY migration_name');
const tables = async (url) =>
  (await query(url, "SELECT tablename FROM pg_tables WHERE tablename ~ '^.$' ORDER BY 1")).map((row) => row.tablename);

test('the shipped migrations are all applied, and a second run changes nothing', async () => {
  const url = await createDatabase();
  const before = await history(url);
  const shipped = readdirSync('prisma/migrations').filter((name) => /^\d/.test(name));
  expect(before.map((row) => row.migration_name)).toEqual(shipped);
  await migrate(url, silentLog);
  expect(await history(url)).toEqual(before);
});

test('processes that start together apply each migration once, recorded as Prisma does', async () => {
  const url = await createEmptyDatabase();
  await Promise.all(Array.from({ length: 6 }, () => apply(url, { ...SECOND, ...FIRST })));
  expect(await query(url, 'SELECT n FROM b')).toEqual([{ n: 1 }]);
  expect(await history(url)).toMatchObject(
    Object.entries({ ...FIRST, ...SECOND }).map(([name, sql]) => ({
      migration_name: name,
      checksum: createHash('sha256').update(sql).digest('hex'),
      finished_at: expect.any(Date),
      rolled_back_at: null,
      applied_steps_count: 1,
    })),
  );
});

test('a migration that fails leaves no trace, and can be applied later', async () => {
  const url = await createEmptyDatabase();
  const failing = apply(url, { ...FIRST, '2_second': 'CREATE TABLE b (n int); SELECT 1 / 0;' });
  await expect(failing).rejects.toThrow(/2_second failed and was rolled back: division by zero/);
  expect(await tables(url)).toEqual(['a']);
  await apply(url, { ...FIRST, ...SECOND });
  expect(await tables(url)).toEqual(['a', 'b']);
});

test.each([
  ['from a newer Agate', "migration_name = '9_future'", /9_future, from a newer Agate/],
  ['with an edited migration', "checksum = 'other'", /1_first was edited/],
  ['with an unfinished migration', 'finished_at = NULL', /1_first was left unfinished/],
])('a database %s is refused untouched', async (_, change, message) => {
  const url = await createEmptyDatabase();
  await apply(url, FIRST);
  await query(url, `UPDATE _prisma_migrations SET ${change}`);
  await expect(apply(url, { ...FIRST, ...SECOND })).rejects.toThrow(message);
  expect(await tables(url)).toEqual(['a']);
});

test('a database that cannot hold all of Unicode is refused', async () => {
  await expect(apply(await createEmptyDatabase('LATIN1'), FIRST)).rejects.toThrow(/LATIN1.*UTF8/);
});

test('a user who may not create tables is told so', async () => {
  const url = new URL(await createEmptyDatabase());
  const role = `reader_${url.pathname.slice(1)}`;
  await query(url.href, `CREATE ROLE ${role} LOGIN`);
  url.username = role;
  await expect(apply(url.href, FIRST)).rejects.toThrow(/permission denied.*may create tables/);
});

test('a bad address, a stopped server and a wrong password are explained without the password', async () => {
  const dataDir = folderOf({});
  writeFileSync(join(dataDir, 'hba'), 'host all all 127.0.0.1/32 scram-sha-256\n');
  const port = await freePort();
  const failure = async (url) => {
    const error = await migrate(url, silentLog).catch((error) => error);
    expect(error).toBeInstanceOf(OperatorError);
    expect(inspect(error)).not.toContain('hunter2');
    return error.message;
  };
  const url = `postgresql://agate:hunter2@127.0.0.1:${port}/postgres`;
  expect(await failure('postgresql://agate:hunter2@127.0.0.1:port/postgres')).toMatch(/Invalid URL.*DATABASE_URL/);
  expect(await failure(url)).toMatch(/ECONNREFUSED.*DATABASE_URL/);

  const settings = { listen_addresses: '127.0.0.1', port, hba_file: join(dataDir, 'hba') };
  const cluster = await startCluster({ dataDir, postgresBin: process.env.AGATE_POSTGRES_BIN }, silentLog, { settings });
  onTestFinished(cluster.stop);
  expect(await failure(url)).toMatch(/password authentication failed.*DATABASE_URL/);
});
