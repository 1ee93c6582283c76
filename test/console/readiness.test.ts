import fs, { statfs } from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkDisk } from '../../apps/cli/doctor/state.js';
import { createMetrics } from '../../apps/console/metrics.js';
import { probes } from '../../apps/console/probes.js';
import { silentLog } from '../../libs/core/log.js';
import { probeRedis } from '../../libs/queue/probe.js';
import { openQueue } from '../../libs/queue/queue.js';
import { probeDatabase } from '../../libs/store/probe.js';
import { sql } from '../../libs/store/sql.js';
import { openStore } from '../../libs/store/store.js';
import { createDatabase, query } from '../support/postgres.js';
import { startRedis } from '../support/redis.js';

async function probed(databaseUrl, { redisUrl, dataDir = tmpdir(), isWorker = true } = {}) {
  const store = openStore(databaseUrl, silentLog);
  const queue = await openQueue({ databaseUrl, redisUrl }, silentLog);
  onTestFinished(() => Promise.all([store.close(), queue.close()]));
  const metrics = createMetrics();
  const config = { state: { dataDir, databaseUrl } };
  const app = probes({ store, queue, config }, { metrics, messengers: () => ({}), isWorker });
  return {
    store,
    async ready() {
      const response = await app.request('/readyz');
      return { status: response.status, ...(await response.json()) };
    },
    lines: async () => (await (await app.request('/metrics')).text()).split('\n'),
  };
}

test('a process is not ready while Redis is down, nor on a Postgres that refuses writes', async () => {
  const [url, redis] = await Promise.all([createDatabase(), startRedis()]);
  onTestFinished(redis.stop);
  const first = await probed(url, { redisUrl: redis.url });
  await expect.poll(first.ready, { timeout: 20_000 }).toEqual({ status: 200, database: 'up' });

  await redis.stop();
  expect(await first.ready()).toEqual({ status: 503, database: 'up', queue: 'down' });
  expect(await first.lines()).toContain('agate_queue_up 0');
  await redis.start();
  await expect.poll(first.ready, { timeout: 20_000 }).toEqual({ status: 200, database: 'up' });

  await query(url, `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET default_transaction_read_only = on`);
  const second = await probed(url, { redisUrl: redis.url });
  expect(await second.ready()).toMatchObject({ status: 503, database: 'read-only' });
  expect(await second.lines()).toContain('agate_database_read_only 1');
  expect(await probeDatabase(url)).toMatchObject([{ status: 'failed', message: expect.stringContaining('read-only') }]);
});

test.for([
  ['a statement', (store, statement) => store.run(statement)],
  ["Prisma's transaction", ({ prisma }, statement) => prisma.$transaction((each) => each.$executeRaw(statement))],
])('a process is not ready for a minute after %s has found the disk of Postgres full', async ([, run]) => {
  const { store, ready } = await probed(await createDatabase());
  await expect(run(store, sql`SELECT 1 / 0`)).rejects.toThrow('division by zero');
  expect(await ready()).toEqual({ status: 200, database: 'up' });
  await expect(run(store, sql`DO 'BEGIN RAISE disk_full; END'`)).rejects.toThrow('disk_full');
  expect(await ready()).toEqual({ status: 503, database: 'full' });

  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 61_000);
  onTestFinished(() => clock.mockRestore());
  expect(await ready()).toEqual({ status: 200, database: 'up' });
});

test('the doctor and readiness see a Redis that is full', async () => {
  const [url, redis] = await Promise.all([createDatabase(), startRedis(['--maxmemory', '1'])]);
  onTestFinished(redis.stop);
  expect(await probeRedis(redis.url)).toMatchObject({ status: 'failed', message: expect.stringContaining('is full') });
  const { ready } = await probed(url, { redisUrl: redis.url });
  expect(await ready()).toMatchObject({ status: 503, queue: 'down' });
});

test('the doctor and readiness see a data folder that cannot be written', async () => {
  const [url, dataDir] = [await createDatabase(), `${import.meta.filename}/data`];
  expect(await (await probed(url, { dataDir })).ready()).toMatchObject({ status: 503, disk: 'read-only' });
  expect(await (await probed(url, { dataDir, isWorker: false })).ready()).toMatchObject({ status: 200 });
  expect(await checkDisk({ dataDir, databaseUrl: url })).toMatchObject([{ status: 'warning' }]);
});

test('the doctor, the metrics and readiness see a disk fill up, and a gateway that needs none stays ready', async () => {
  const url = await createDatabase();
  const [worker, gateway] = [await probed(url), await probed(url, { isWorker: false })];
  const real = await statfs(tmpdir());
  const spy = vi.spyOn(fs, 'statfs');
  onTestFinished(() => {
    spy.mockRestore();
    syncBuiltinESMExports();
  });
  syncBuiltinESMExports();

  for (const [freeBytes, finding, isLow, ready] of [
    [9e9, 'ok', 0, { status: 200, database: 'up' }],
    [1e9, 'warning', 1, { status: 200, database: 'up' }],
    [1e6, 'failed', 1, { status: 503, database: 'up', disk: 'full' }],
  ]) {
    spy.mockResolvedValue({ ...real, bsize: 1, blocks: 100e9, bavail: freeBytes });
    expect(await checkDisk({ dataDir: `${tmpdir()}/not/made/yet` })).toMatchObject([{ status: finding }]);
    expect(await worker.ready()).toEqual(ready);
    expect(await gateway.ready()).toEqual({ status: 200, database: 'up' });
    expect(await worker.lines()).toEqual(
      expect.arrayContaining([`agate_disk_nearly_full ${isLow}`, `agate_disk_free_bytes ${freeBytes}`]),
    );
  }
  spy.mockResolvedValue({ ...real, bsize: 1, blocks: 100e9, bavail: 9e9, files: 1e6, ffree: 0 });
  expect(await worker.ready()).toMatchObject({ status: 503, disk: 'full' });
});

test('a stall of the event loop stays in the metrics', async () => {
  const metrics = createMetrics();
  onTestFinished(metrics.watchEventLoop());
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);
  const stalls = async () => {
    const text = await metrics.render({ isQueueUp: true, messengers: {} });
    const upTo = (bound) =>
      Number(text.split(`agate_event_loop_delay_seconds_bucket{le="${bound}"} `)[1].split('\n')[0]);
    return upTo('+Inf') - upTo('0.25');
  };
  await expect.poll(stalls).toBeGreaterThan(0);
  expect(await stalls()).toBeGreaterThan(0);
});
