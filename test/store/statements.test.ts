import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { Prisma } from '../../libs/store/generated/client.js';
import { sql } from '../../libs/store/sql.js';
import { openStore } from '../../libs/store/store.js';
import { createDatabase } from '../support/postgres.js';

const IDS = Array.from({ length: 20 }, (_, n) => n);

async function open() {
  const store = openStore(await createDatabase(), silentLog);
  onTestFinished(store.close);
  await store.run(sql`CREATE TABLE counter AS SELECT id, 0 AS count FROM generate_series(0, 19) AS id`);
  const add = (id, divisor = 1) =>
    store.runFor(
      String(id),
      sql`UPDATE counter SET count = count + 1 / ${divisor}::int WHERE id = ${id} RETURNING id, txid_current() AS commit`,
    );
  const counts = async () => (await store.run(sql`SELECT count FROM counter ORDER BY id`)).map(({ count }) => count);
  return { store, add, counts };
}

test('statements that come together share commits, and each gets its own rows', async () => {
  const { add } = await open();
  const rows = (await Promise.all(IDS.map((id) => add(id)))).flat();
  expect(rows.map(({ id }) => id)).toEqual(IDS);
  expect(new Set(rows.map(({ commit }) => commit)).size).toBe(3);
});

test('one that fails takes no other with it, and none runs twice', async () => {
  const { add, counts } = await open();
  const results = await Promise.allSettled(IDS.map((id) => add(id, id === 7 ? 0 : 1)));
  expect(results.flatMap(({ reason }) => reason?.message ?? [])).toEqual(['division by zero']);
  expect(await counts()).toEqual(IDS.map((id) => (id === 7 ? 0 : 1)));
});

test('those that wait for a lock hold no other back', async () => {
  const { store, add, counts } = await open();
  const holder = new pg.Client(store.url);
  await holder.connect();
  onTestFinished(() => holder.end());
  const locked = [0, 1, 7];
  await holder.query('BEGIN');
  await holder.query('SELECT FROM counter WHERE id = ANY ($1) FOR UPDATE', [locked]);

  const adding = IDS.map((id) => add(id));
  await Promise.all(adding.filter((_, id) => !locked.includes(id)));
  await holder.query('COMMIT');
  await Promise.all(adding);
  expect(await counts()).toEqual(IDS.map(() => 1));
});

test('a statement is planned once, for the table that a small one may become', async () => {
  const { store, add } = await open();
  await store.run(sql`CREATE INDEX ON counter (id)`);
  await store.run(sql`ANALYZE counter`);
  for (const id of IDS) await add(id);
  const plans = sql`
    SELECT name, generic_plans::int AS shared, custom_plans::int AS own FROM pg_prepared_statements
    WHERE statement LIKE 'UPDATE counter%'`;
  const [{ name, ...counts }] = await store.run(plans);
  expect(counts).toEqual({ shared: IDS.length, own: 0 });
  expect(JSON.stringify(await store.run(Prisma.raw(`EXPLAIN EXECUTE "${name}" (1, 1)`)))).toContain('Index Scan');
});
