import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { probeQueueTables } from '../../libs/queue/probe.js';
import { openQueue } from '../../libs/queue/queue.js';
import { renameSchema } from '../../libs/store/backup/load-dump.js';
import { withLibpq } from '../../libs/store/connection/libpq.js';
import { reachDatabase } from '../../libs/store/connection/reach.js';
import { targetOf } from '../../libs/store/connection/url.js';
import { migrate } from '../../libs/store/migrate.js';
import { sql } from '../../libs/store/sql.js';
import { openStore } from '../../libs/store/store.js';
import { createDatabase, createEmptyDatabase, query } from '../support/postgres.js';

const read = (parameters, env = {}) => targetOf(`postgres://agate:hunter2@db.test/agate?${parameters}`, env);

function storeOn(url) {
  const store = openStore(url, silentLog);
  onTestFinished(store.close);
  return store;
}

test.each([
  ['', 'prefer', false],
  ['sslmode=prefer', 'prefer', true],
  ['sslmode=require', 'require', true],
  ['sslmode=verify-ca&sslrootcert=/ca.pem', 'verify-ca', true],
  ['sslmode=require&channel_binding=require', 'require', false],
  ['sslmode=require&uselibpqcompat=true', 'require', false],
  ['sslmode=no-verify', 'require', false],
  ['sslmode=verify-ca', 'verify-full', false],
  ['sslmode=require&sslrootcert=system', 'verify-full', false],
  ['sslrootcert=/ca.pem', 'verify-full', false],
  ['ssl=true', 'verify-full', false],
  ['sslmode=require&sslaccept=strict', 'verify-full', false],
  ['sslmode=require&host=/cloudsql/project:region:name', 'disable', false],
])('"%s" means sslmode=%s, and warns: %s', (parameters, mode, warns) => {
  const { tls } = read(parameters);
  expect([tls.mode, tls.warning !== undefined]).toEqual([mode, warns]);
});

test('PGSSLMODE counts where the URL says nothing', () => {
  expect(read('', { PGSSLMODE: 'verify-full' }).tls.mode).toBe('verify-full');
  expect(read('sslmode=disable', { PGSSLMODE: 'verify-full' }).tls.mode).toBe('disable');
});

test.each([
  ['sslmode=on', /sslmode=on. Write one of disable/],
  ['channel_binding=yes', /channel_binding=yes/],
  ['schema=bullmq', /cannot use the schema/],
  ['schema=a%22b', /cannot use the schema/],
  [`schema=${'a'.repeat(64)}`, /at most 63 bytes/],
  ['sslrootcert=/no/such.pem', /\/no\/such.pem, which cannot be read \(ENOENT\)/],
  ['sslrootcert=package.json', /not PEM/],
])('"%s" is refused', async (parameters, message) => {
  await expect(reachDatabase(`postgres://agate@127.0.0.1:1/agate?${parameters}`)).rejects.toThrow(message);
});

test('options become settings, but for the words by which a service routes', () => {
  const options = 'endpoint=ep-1 -c search_path=Bot,public -cwork_mem=5MB --lock-timeout=1s -c my.note=a\\ b';
  expect(read(`statement_timeout=9&options=${encodeURIComponent(options)}`)).toMatchObject({
    schema: 'bot',
    routing: 'endpoint=ep-1',
    settings: { search_path: '"bot"', work_mem: '5MB', lock_timeout: '1s', 'my.note': 'a b', statement_timeout: '9' },
  });
});

test("libpq is given neither Prisma's parameters nor, on its command line, the password", async () => {
  const target = read('schema=bot&pgbouncer=true&connection_limit=1&connect_timeout=7&password=a%26b&port=6');
  const { conninfo, env } = await withLibpq(target, async (libpq) => libpq);
  expect(conninfo).toBe("connect_timeout='7' host='db.test' port='6' user='agate' dbname='agate' sslmode='prefer'");
  expect(env.PGPASSWORD).toBe('a&b');
});

test("the pool has the URL's settings under its own", async () => {
  const store = storeOn(`${await createDatabase()}&options=-c%20work_mem%3D5MB%20-c%20TimeZone%3DAsia/Tokyo`);
  const settings = sql`SELECT current_setting('work_mem') AS memory, current_setting('timezone') AS zone`;
  expect(await store.run(settings)).toEqual([{ memory: '5MB', zone: 'UTC' }]);
});

test("the server's search path chooses the schema where the URL names none", async () => {
  const written = await createEmptyDatabase();
  await query(written, `CREATE SCHEMA bot; ALTER DATABASE ${new URL(written).pathname.slice(1)} SET search_path = bot`);
  const { url } = await reachDatabase(written);
  await migrate(url, silentLog);
  expect(await storeOn(url).prisma.session.count()).toBe(0);
  expect(await query(written, "SELECT FROM pg_tables WHERE schemaname = 'public'")).toEqual([]);
});

test('tables in public are never left behind for an empty schema', async () => {
  const written = await createDatabase();
  await expect(reachDatabase(`${written}&schema=bot`)).rejects.toThrow(/schema bot.*tables in public/);
  await query(written, `CREATE SCHEMA ${new URL(written).username}`);
  expect(targetOf((await reachDatabase(written)).url).schema).toBe('public');
});

test("the doctor makes no queue tables, and two schemas never take each other's jobs", async () => {
  const url = await createEmptyDatabase();
  expect(await probeQueueTables(url)).toEqual([]);
  expect(await query(url, "SELECT FROM pg_namespace WHERE nspname = 'bullmq'")).toEqual([]);

  const [one, two] = await Promise.all(
    ['one', 'two'].map((schema) => openQueue({ databaseUrl: `${url}&schema=${schema}` }, silentLog)),
  );
  await one.wake('first');
  await two.wake('second');
  const ran = [];
  const stop = two.work(1, async (id) => void ran.push(id));
  await expect.poll(() => ran).toContain('second');
  await stop();
  await Promise.all([one.close(), two.close()]);
  expect(ran).toEqual(['second']);
});

test('a script gets its new schema and keeps its rows, wherever it is cut', async () => {
  const word = fc.constantFrom('public.turn', 'é\u2028', '\\\\.', '\t', 'COPY public.a (b) FROM stdin;');
  const rows = fc.array(fc.array(word).map((words) => `${words.join('')}\n`));
  await fc.assert(
    fc.asyncProperty(rows, fc.integer({ min: 1, max: 50 }), async (lines, size) => {
      const scriptIn = (schema) =>
        `COPY ${schema}.a (b) FROM stdin;\n${lines.join('')}\\.\nALTER TABLE ${schema}.a ADD republic.x ${schema}.kind;\n`;
      const bytes = Buffer.from(scriptIn('public'));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
        bytes.subarray(n * size, (n + 1) * size),
      );
      expect(await text(renameSchema(Readable.from(chunks), 'public', 'büro$&'))).toBe(scriptIn('"büro$&"'));
    }),
    { seed: 1, numRuns: 50 },
  );
});
