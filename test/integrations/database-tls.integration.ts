import { expect } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { runClient } from '../../libs/store/backup/programs.js';
import { connect } from '../../libs/store/connection/connect.js';
import { sql } from '../../libs/store/sql.js';
import { openStore } from '../../libs/store/store.js';
import { runAgate } from '../support/agate-process.js';
import { test } from '../support/bot.js';
import { createAuthority } from './authority.js';
import { startTlsPostgres } from './database-servers.js';

test('a user who owns only its schemas answers a turn over TLS, and restores it into another schema', async ({
  startBot,
}) => {
  const authority = await createAuthority();
  const { port, admin } = await startTlsPostgres(authority, ['hostssl all all 127.0.0.1/32 scram-sha-256']);
  await admin(`
    CREATE ROLE "bot@corp" LOGIN PASSWORD 'p@ss/w''rd';
    CREATE SCHEMA "Help Desk" AUTHORIZATION "bot@corp";
    CREATE SCHEMA copy AUTHORIZATION "bot@corp";
    CREATE TABLE public._prisma_migrations (of_another_program int)`);
  const server = `postgres://bot@corp:p%40ss%2Fw'rd@127.0.0.1:${port}/postgres?sslmode=verify-full&channel_binding=require`;
  const s = await startBot('telegram', {
    start: false,
    process: true,
    files: { 'certs/the ca.pem': authority.ca },
    env: {
      DATABASE_URL: `${server}&sslrootcert=certs/the%20ca.pem&schema=Help%20Desk&options=-c%20timezone%3DAsia/Tokyo`,
    },
  });
  expect(await s.cli('doctor')).toMatchObject({ code: 1, stdout: expect.stringContaining('own the schema bullmq') });
  await admin('CREATE SCHEMA bullmq AUTHORIZATION "bot@corp"');
  expect(await s.cli('doctor')).toMatchObject({ code: 0 });
  s.main = () => ({ text: 'before' });
  await s.start();
  await s.sees(s.open('hello'), 'before');
  await s.bot.stop();
  expect(await s.cli('backup', 'saved')).toMatchObject({ code: 0, stderr: '' });

  await s.write('.env', 'NODE_EXTRA_CA_CERTS="certs/the ca.pem"');
  const there = { DATABASE_URL: `${server}&sslrootcert=system&schema=copy` };
  expect((await runAgate(s.dir, there, ['restore', 'saved'])).stdout).toContain('Sessions: 1.');
  expect(await admin('SELECT * FROM copy.checkpoint')).toEqual(await admin('SELECT * FROM "Help Desk".checkpoint'));
  s.main = () => ({ text: 'after' });
  Object.assign(s.env, there);
  await s.start();
  await s.sees(s.open('again'), 'after');
  await s.bot.stop();
  expect(await admin('SELECT FROM copy.turn')).toHaveLength(2);
  expect(await admin('SELECT FROM "Help Desk".turn')).toHaveLength(1);
});

test('each way to ask for TLS means the same to a connection, the pool and pg_dump', async () => {
  const [authority, stranger] = await Promise.all([createAuthority(), createAuthority()]);
  const { port, admin } = await startTlsPostgres(authority, [
    'host all either 127.0.0.0/8 scram-sha-256',
    'hostssl all secure 127.0.0.0/8 scram-sha-256',
    'hostnossl all plain 127.0.0.0/8 scram-sha-256',
    'hostssl all cleartext 127.0.0.0/8 password',
    'hostssl all trusted 127.0.0.0/8 trust',
    'hostssl all server 127.0.0.0/8 cert',
  ]);
  for (const user of ['either', 'secure', 'plain', 'cleartext', 'trusted', 'server']) {
    await admin(`CREATE ROLE ${user} LOGIN PASSWORD 'secret'`);
  }
  const isSecure = sql`SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;
  const [ours, theirs] = [authority, stranger].map(({ caFile }) => `sslrootcert=${caFile}`);
  // The server listens there too, but its certificate does not say so.
  const misnamed = 'host=127.0.0.2';

  for (const [user, parameters, expected] of [
    ['either', '', true],
    ['secure', '', true],
    ['plain', '', false],
    ['either', 'sslmode=disable', false],
    ['secure', 'sslmode=disable', /no encryption/],
    ['either', 'sslmode=allow', false],
    ['secure', 'sslmode=allow', true],
    ['plain', 'sslmode=require', /SSL encryption/],
    ['either', 'sslmode=require', true],
    ['either', 'sslmode=no-verify', true],
    ['either', `sslmode=require&${theirs}`, /certificate/],
    ['either', `sslmode=verify-ca&${ours}&${misnamed}`, true],
    ['either', `sslmode=verify-full&${ours}&${misnamed}`, /certificate/],
    ['either', `sslmode=verify-full&${ours}`, true],
    ['either', 'sslmode=verify-full', /certificate/],
    ['either', 'ssl=true', /certificate/],
    ['either', `sslaccept=strict&sslcert=${authority.caFile}`, true],
    ['server', `${ours}&sslcert=${authority.certFile}&sslkey=${authority.keyFile}`, true],
    ['either', 'sslmode=require&channel_binding=require', true],
    ['either', 'sslmode=disable&channel_binding=require', /channel binding/],
    ['cleartext', 'sslmode=require&channel_binding=require', /channel binding/],
    ['trusted', 'sslmode=require&channel_binding=require', /channel binding/],
  ]) {
    const url = `postgresql://${user}:secret@127.0.0.1:${port}/postgres?${parameters}`;
    const store = openStore(url, silentLog);
    const state = { databaseUrl: url, postgresBin: process.env.AGATE_POSTGRES_BIN };
    const ways = [
      connect(url).then(async (client) => (await client.query(isSecure.text).finally(() => client.end())).rows[0].ssl),
      store.run(isSecure).then(([{ ssl }]) => ssl),
      runClient(state, 'pg_dump', url, ['--schema-only']).then(() => 'dumped'),
    ];
    const outcomes = await Promise.all(ways.map((way) => way.catch(({ message }) => message)));
    await store.close();
    const wanted =
      expected instanceof RegExp ? Array(3).fill(expect.stringMatching(expected)) : [expected, expected, 'dumped'];
    expect.soft(outcomes, `${user} with ${parameters}`).toEqual(wanted);
  }

  // More callers than the pool has connections, while it finds out which transport the server takes.
  const store = openStore(`postgresql://plain:secret@127.0.0.1:${port}/postgres`, silentLog);
  const rows = await Promise.all(Array.from({ length: 40 }, () => store.run(isSecure))).finally(store.close);
  expect(rows.flat()).toEqual(Array(40).fill({ ssl: false }));
});
