import { expect } from 'vitest';
import { reachDatabase } from '../../libs/store/connection/reach.js';
import { test } from '../support/bot.js';
import { createEmptyDatabase, query } from '../support/postgres.js';
import { runWarm } from '../support/warm-agate.js';
import { startPgBouncer } from './database-servers.js';

test('a turn is answered, backed up and restored through PgBouncer as it comes', async ({ startBot }) => {
  const s = await startBot('telegram', { start: false, process: true });
  const direct = await createEmptyDatabase();
  const parameters = '?pgbouncer=true&connection_limit=1&options=-c%20search_path%3Dbot%20-c%20work_mem%3D5MB';
  s.env.DATABASE_URL = (await startPgBouncer(direct)) + parameters;
  await s.start();
  await s.sees(s.open('hello'), 'answer1');
  expect(await query(direct, 'SELECT FROM bot.turn')).toHaveLength(1);
  await s.bot.stop();
  expect(s.bot.log()).not.toMatch(/"level":(40|50|"warn"|"error")/);
  expect(await s.cli('doctor')).toMatchObject({ code: 0, stdout: expect.stringContaining('schema bot') });

  expect(await s.cli('backup', 'saved')).toMatchObject({ code: 0 });
  const DATABASE_URL = (await startPgBouncer(await createEmptyDatabase())) + parameters;
  expect((await runWarm(s.dir, { DATABASE_URL }, ['restore', 'saved'])).stdout).toContain('Sessions: 1.');
});

test('a start and the doctor refuse transaction mode, and leave nothing behind', async ({ startBot }) => {
  const s = await startBot('telegram', { start: false });
  const direct = await createEmptyDatabase();
  const pooled = await startPgBouncer(direct, { pool_mode: 'transaction', default_pool_size: 1 });
  s.env.DATABASE_URL = `${pooled}?schema=bot`;
  await expect(s.start()).rejects.toThrow(/pooler in transaction mode.*Use a pooler in session mode/);
  expect(await s.cli('doctor')).toMatchObject({ code: 1, stdout: expect.stringContaining('transaction mode') });
  expect(await query(pooled, 'SHOW search_path')).toEqual([{ search_path: '"$user", public' }]);
  expect(await query(direct, "SELECT FROM pg_namespace WHERE nspname IN ('bot', 'bullmq')")).toEqual([]);
});

test.for([
  ['transaction', 0],
  ['transaction', 1],
  ['session', 0],
  ['session', 1],
])('%s mode is recognised on a busy pooler with server_round_robin = %i', async ([pool_mode, server_round_robin]) => {
  const url = await startPgBouncer(await createEmptyDatabase(), { pool_mode, server_round_robin });
  const tries = await Promise.allSettled(Array.from({ length: 8 }, () => reachDatabase(url)));
  const outcome = pool_mode === 'session' ? 'reached' : expect.stringContaining('transaction mode');
  expect(tries.map(({ reason }) => reason?.message ?? 'reached')).toEqual(Array(8).fill(outcome));
});
