import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { Parked } from '../../libs/core/waiting.js';
import { ringAlarms } from '../../libs/store/lines.js';
import { callForFreeLocks } from '../../libs/store/locks.js';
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

test('the first in line is called once the holder has died, and not before', async () => {
  const store = openStore(await createDatabase(), silentLog);
  onTestFinished(store.close);
  for (const sessionId of ['holder', 'first', 'second']) {
    await store.run(sql`
      INSERT INTO session (id, platform, chat, lease_until) VALUES (${sessionId}, 'slack', 'C', now() + interval '1 hour')`);
    await takeLock(store, { sessionId, epoch: 0 }, { resource: 'r' }).catch(() => {});
  }
  await store.run(sql`UPDATE session SET wake_at = now() + interval '1 hour' WHERE line IS NOT NULL`);
  const sweep = async () => (await callForFreeLocks(store).then(() => ringAlarms(store))).woken.map(({ id }) => id);

  expect(await sweep()).toEqual([]);
  await store.run(sql`UPDATE session SET lease_until = now() - interval '1 second' WHERE id = 'holder'`);
  expect([await sweep(), await sweep()]).toEqual([['first'], []]);
});
