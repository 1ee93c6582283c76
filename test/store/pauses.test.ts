import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { askToCall, HANG_MS, pauseModel, resumeModel } from '../../libs/store/pauses.js';
import { sql } from '../../libs/store/sql.js';
import { openStore } from '../../libs/store/store.js';
import { createDatabase } from '../support/postgres.js';

const NEW = { hasFailed: false, mayTryEarly: true };
const WAITING = { hasFailed: false, mayTryEarly: false };
const QUICK = { failures: 30, retryAfterMs: 0, tookMs: 0 };
const PAUSED = { pausedForMs: expect.any(Number) };

async function paused(failure) {
  const store = openStore(await createDatabase(), silentLog);
  onTestFinished(store.close);
  await pauseModel(store, 'main', failure);
  return store;
}

test.for([
  [0, 1000],
  [120_000, 120_000],
])(
  'after calls that took %i ms to fail, early trials are %i ms apart, and only for new turns',
  async ([tookMs, apartMs]) => {
    const store = await paused({ ...QUICK, tookMs });
    const read = async () =>
      (await store.run(sql`SELECT until, failures, early_trial_at AS early FROM model_pause`))[0];
    const before = await read();
    expect(await askToCall(store, 'main', WAITING)).toEqual(PAUSED);
    const { failures } = await askToCall(store, 'main', NEW);
    await pauseModel(store, 'main', { ...QUICK, failures });
    const after = await read();
    expect([after.until, after.failures]).toEqual([before.until, 30]);
    expect(after.early - before.early).toBeGreaterThanOrEqual(apartMs);

    await store.run(sql`UPDATE model_pause SET until = now() - interval '1 second'`);
    expect(await askToCall(store, 'main', WAITING)).toEqual({ failures: 31 });
  },
);

test('there is no early trial before a Retry-After has passed', async () => {
  const store = await paused({ ...QUICK, retryAfterMs: 60_000 });
  await pauseModel(store, 'main', QUICK);
  expect(await askToCall(store, 'main', NEW)).toEqual(PAUSED);
});

test.for([
  [5, 40],
  [1000, 10],
])('when a model is back, its %i turns are woken in order, %i ms apart', async ([count, apartMs]) => {
  const store = await paused(QUICK);
  await store.run(sql`
    INSERT INTO session (id, platform, chat, line, line_since, wake_at)
    SELECT n, 'telegram', n, 'provider', now() - n * interval '1 second', now() + interval '1 hour'
    FROM generate_series(1, ${count}::int) AS n`);
  await resumeModel(store, 'main');
  const alarms = await store.run(sql`SELECT wake_at AS at FROM session ORDER BY line_since`);
  expect(alarms.map(({ at }) => at - alarms[0].at)).toEqual(Array.from({ length: count }, (_, n) => n * apartMs));
  expect(await askToCall(store, 'main', WAITING)).toBeUndefined();
});

test('a model that has hung gets one early trial and no other, and nobody gives up for the length of its pause', async () => {
  const store = await paused({ failures: 0, retryAfterMs: 0, tookMs: HANG_MS });
  const [{ seconds }] = await store.run(sql`SELECT extract(epoch FROM until - now())::int AS seconds FROM model_pause`);
  expect(seconds).toBeGreaterThan(90);
  expect(await askToCall(store, 'main', WAITING)).toEqual({ pausedForMs: 0 });
  expect(await askToCall(store, 'main', NEW)).toEqual({ failures: 0 });
  expect(await askToCall(store, 'main', NEW)).toEqual({ pausedForMs: 0 });
});
