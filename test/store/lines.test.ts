import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { Parked } from '../../libs/core/waiting.js';
import { ringAlarms } from '../../libs/store/lines.js';
import { callForFreeLocks, dropDeadLocks, stalledInLockLines } from '../../libs/store/locks.js';
import { sql } from '../../libs/store/sql.js';
import { openStore } from '../../libs/store/store.js';
import { takeLock } from '../../libs/tools/locks.js';
import { createDatabase } from '../support/postgres.js';

const STEPS = fc.array(fc.tuple(fc.constantFrom('arrive', 'free', 'retry'), fc.nat(9)), { maxLength: 25 });

test('a lock never has more holders than places, and all who wait are called, in order', async () => {
  const store = openStore(await createDatabase(), silentLog);
  onTestFinished(store.close);

  const holds = fc.asyncProperty(fc.integer({ min: 1, max: 3 }), STEPS, async (places, steps) => {
    await store.run(sql`WITH freed AS (DELETE FROM resource_lock) DELETE FROM session`);
    const [holders, waiting, called] = [[], [], new Set()];
    let arrived = 0;

    async function attempt(sessionId) {
      called.delete(sessionId);
      const free = await takeLock(store, { sessionId, epoch: 0 }, { resource: 'r', places }).catch((error) => {
        if (!(error instanceof Parked)) throw error;
      });
      if (!waiting.includes(sessionId)) waiting.push(sessionId);
      // Only being called wakes anyone here.
      if (!free) return store.run(sql`UPDATE session SET wake_at = now() + interval '1 hour' WHERE id = ${sessionId}`);
      const ahead = waiting.indexOf(sessionId);
      waiting.splice(ahead, 1);
      holders.push(free);
      expect(holders.length + ahead).toBeLessThanOrEqual(places);
    }
    async function freeOne(choice) {
      await holders.splice(choice % holders.length, 1)[0]?.();
      for (const { id } of (await ringAlarms(store)).woken) called.add(id);
    }

    for (const [step, choice] of steps) {
      if (step === 'free') await freeOne(choice);
      if (step === 'retry' && waiting.length > 0) await attempt(waiting[choice % waiting.length]);
      if (step !== 'arrive') continue;
      const id = `s${arrived++}`;
      await store.run(sql`
        INSERT INTO session (id, platform, chat, lease_until) VALUES (${id}, 'slack', 'C', now() + interval '1 hour')`);
      await attempt(id);
    }
    while (holders.length + called.size > 0) await (called.size > 0 ? attempt([...called][0]) : freeOne(0));
    expect(waiting).toEqual([]);
  });
  await fc.assert(holds, { seed: 17, numRuns: 25 });
});

/** These sessions ask for a lock in turn, and its holders then `die`. Only being called wakes anyone. */
async function queueUp(sessionIds, places) {
  const store = openStore(await createDatabase(), silentLog);
  onTestFinished(store.close);
  const take = (sessionId) => takeLock(store, { sessionId, epoch: 0 }, { resource: 'r', places });
  for (const sessionId of sessionIds) {
    await store.run(sql`
      INSERT INTO session (id, platform, chat, lease_until) VALUES (${sessionId}, 'slack', 'C', now() + interval '1 hour')`);
    await take(sessionId).catch(() => {});
  }
  await store.run(sql`UPDATE session SET wake_at = now() + interval '1 hour' WHERE line IS NOT NULL`);
  return {
    store,
    take,
    die: () => store.run(sql`UPDATE session SET lease_until = now() - interval '1 second' WHERE line IS NULL`),
    sweep: async () => (await callForFreeLocks(store).then(() => ringAlarms(store))).woken.map(({ id }) => id),
  };
}

test('the first in line is called once the holder has died, and not before', async () => {
  const { die, sweep } = await queueUp(['holder', 'first', 'second'], 1);
  expect(await sweep()).toEqual([]);
  await die();
  expect([await sweep(), await sweep()]).toEqual([['first'], []]);
});

test('the places of several dead holders are all filled again', async () => {
  const { take, die, sweep } = await queueUp(['a', 'b', 'c', 'first', 'second', 'third', 'fourth'], 3);
  await die();
  expect(await sweep()).toEqual(['first']);
  await take('first');
  expect(await sweep()).toEqual(['second', 'third']);
});

test('the hour for which nobody rang an alarm does not count as waiting, and the order stands', async () => {
  const { store, take, sweep } = await queueUp(['holder', 'first', 'second'], 1);
  await store.run(sql`UPDATE session SET line_since = line_since - interval '65 minutes'`);
  await store.run(sql`UPDATE session SET wake_at = now() - interval '1 hour' WHERE id = 'first'`);
  expect(await sweep()).toEqual(['first']);
  for (const id of ['first', 'second']) await expect(take(id)).rejects.toThrow(Parked);
  expect(await store.run(sql`SELECT id FROM session ORDER BY line_since LIMIT 1`)).toEqual([{ id: 'first' }]);

  await store.run(sql`UPDATE session SET line_since = line_since - interval '6 minutes'`);
  expect(await take('first')).toBeUndefined();
});

test("only dead holders' locks are dropped", async () => {
  const { store } = await queueUp(['dead', 'alive'], 2);
  await store.run(sql`UPDATE session SET lease_until = NULL WHERE id = 'dead'`);
  await dropDeadLocks(store);
  expect(await store.run(sql`SELECT session_id FROM resource_lock`)).toEqual([{ session_id: 'alive' }]);
});

test('the back of a long line sleeps until its wait is up', async () => {
  const { store, take } = await queueUp(['holder', 'last'], 1);
  await store.run(sql`
    INSERT INTO session (id, platform, chat, line, line_since)
    SELECT n, 'slack', 'C', line, line_since - interval '1 second' FROM session, generate_series(1, 1000) AS n WHERE id = 'last'`);
  await expect(take('last')).rejects.toThrow(Parked);
  const minutes = sql`SELECT round(extract(epoch FROM wake_at - line_since) / 60)::int AS minutes FROM session WHERE id = 'last'`;
  expect(await store.run(minutes)).toEqual([{ minutes: 10 }]);
});

test('whoever was called and is still queued counts as stalled, but not one who runs or sleeps', async () => {
  const { store } = await queueUp(['holder', 'runs', 'first', 'second', 'sleeps'], 1);
  await store.run(sql`UPDATE session SET due_at = now() - interval '1 minute' WHERE id <> 'sleeps'`);
  await store.run(sql`UPDATE session SET lease_until = NULL WHERE id <> 'runs'`);
  expect(await stalledInLockLines(store, 2000, 10)).toEqual(['first', 'second']);
});
