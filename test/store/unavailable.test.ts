import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { sql } from '../../libs/store/sql.js';
import { openStore } from '../../libs/store/store.js';
import { isDatabaseUnavailable } from '../../libs/store/unavailable.js';
import { createDatabase } from '../support/postgres.js';

const WAYS = {
  'a statement': (store, statement) => store.run(statement),
  "Prisma's raw query": ({ prisma }, statement) => prisma.$executeRaw(statement),
  'a transaction': ({ prisma }, statement) => prisma.$transaction((inner) => inner.$executeRaw(statement)),
};

function open(url) {
  const store = openStore(url, silentLog);
  onTestFinished(store.close);
  return store;
}

const failureOf = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  );

test.for(Object.entries(WAYS))('%s tells a database that is away from a fault of its own', async ([, run]) => {
  const store = open(await createDatabase());
  const absent = open('postgresql://agate@localhost/agate?host=/nonexistent');
  const errors = [
    await failureOf(run(absent, sql`SELECT 1`)),
    await failureOf(run(store, sql`SELECT pg_terminate_backend(pg_backend_pid())`)),
    await failureOf(run(store, sql`SELECT 1 / 0`)),
  ];
  expect(errors.map(isDatabaseUnavailable)).toEqual([true, true, false]);
});

test('a missing file, or a bug, is no outage', () => {
  const missing = Object.assign(new Error('no such file'), { code: 'ENOENT', syscall: 'open' });
  expect([missing, new TypeError('x is undefined'), 'text', null].some(isDatabaseUnavailable)).toBe(false);
});

test('the error of a statement quotes no row', async () => {
  const store = open(await createDatabase());
  const error = await failureOf(store.run(sql`INSERT INTO session (id) VALUES (${'private words'})`));
  expect(JSON.stringify(error, Object.getOwnPropertyNames(error))).not.toContain('private words');
});
