import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { openQueue } from '../../libs/queue/queue.js';
import { test as botTest, gate } from '../support/bot.js';
import { createDatabase } from '../support/postgres.js';
import { startRedis } from '../support/redis.js';

const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

describe.each(['postgres', 'redis'])('on %s', (backend) => {
  /** Two workers on one queue. */
  async function fleet(limit, run) {
    const redis = backend === 'redis' ? await startRedis() : undefined;
    const urls = { databaseUrl: await createDatabase(), redisUrl: redis?.url };
    const queues = [await openQueue(urls, silentLog), await openQueue(urls, silentLog)];
    await queues[0].setGlobalLimit(limit);
    const stops = queues.map((queue) => queue.work(8, run));
    onTestFinished(async () => {
      await Promise.all(stops.map((stop) => stop()));
      await Promise.all(queues.map((queue) => queue.close()));
      await redis?.stop();
    });
    return queues;
  }

  test('a session never runs twice at once, and no wake-up is lost', async () => {
    const [written, seen, running] = [[0, 0, 0], [0, 0, 0], new Set()];
    let overlaps = 0;
    const queues = await fleet(16, async (id) => {
      if (running.has(id)) overlaps++;
      running.add(id);
      seen[id.at(-1)] = written[id.at(-1)];
      await sleep(5);
      running.delete(id);
    });
    for (let n = 0; n < 150; n++) {
      written[n % 3]++;
      await queues[n % 2].wake(`session${n % 3}`);
    }
    await eventually(() => expect(seen).toEqual(written));
    expect(overlaps).toBe(0);
  });

  test('wake-ups that come together give a session one run, and one more if it is running', async () => {
    const hold = gate();
    const runs = [];
    const [queue] = await fleet(1, (id) => hold.after(runs.push(id)));
    await queue.wake('running');
    await eventually(() => expect(runs).toHaveLength(1));
    await queue.wake('running', 'waiting', 'running', 'waiting');
    await queue.wakeBehind('last', 1);
    hold.open();
    await eventually(() => expect(runs).toContain('last'));
    expect(runs.toSorted()).toEqual(['last', 'running', 'running', 'waiting']);
  });

  test("an orphan runs while its dead worker's job is still thought to be active", async () => {
    const hold = gate();
    const runs = [];
    const [queue] = await fleet(4, (id) => hold.after(runs.push(id)));
    await queue.wake('orphan');
    await eventually(() => expect(runs).toHaveLength(1));
    await queue.wakeOrphans(['orphan']);
    await eventually(() => expect(runs).toHaveLength(2));
    hold.open();
  });

  test('the global lane bounds the jobs of all workers together', async () => {
    const hold = gate();
    let [running, peak, done] = [0, 0, 0];
    const [queue] = await fleet(3, async () => {
      peak = Math.max(peak, ++running);
      await hold.after();
      await sleep(10);
      running--;
      done++;
    });
    await queue.wake(...Array.from({ length: 12 }, (_, n) => `session${n}`));
    await eventually(() => expect(running).toBe(3));
    hold.open();
    await eventually(() => expect(done).toBe(12));
    expect(peak).toBe(3);
  });

  test('a job waits for those of a lower rank, also if it is woken again', async () => {
    const hold = gate();
    const order = [];
    const [queue] = await fleet(1, (id) => hold.after(order.push(id)));
    await queue.wake('running');
    await eventually(() => expect(order).toHaveLength(1));
    await queue.wakeBehind('last', 2);
    await queue.wakeBehind('second', 1);
    await queue.wake('last', 'first');
    await queue.wakeAhead('ahead', 'second');
    hold.open();
    await eventually(() => expect(order).toEqual(['running', 'ahead', 'second', 'first', 'second', 'last']));
  });
});

botTest('a Redis that is down, and comes back empty, loses no message', async ({ startBot, onTestFinished }) => {
  const redis = await startRedis();
  onTestFinished(redis.stop);
  const s = await startBot('telegram', { env: { REDIS_URL: redis.url } });
  const place = s.open('hello');
  await s.sees(place, 'answer1');
  await s.settled();
  await redis.stop();
  s.say(place, 'while it is down');
  await s.until(async () => (await s.sql('SELECT FROM inbox')).length === 2);
  await redis.start();
  await s.sees(place, 'answer2');
  await s.bot.stop();
  expect(s.asked('main')).toHaveLength(2);
});
