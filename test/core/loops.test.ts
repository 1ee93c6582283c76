import fc from 'fast-check';
import { expect, test } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { inBatches, repeat } from '../../libs/core/loops.js';

test('batches hold every item once and in order, never overlap, and fail only their own callers', () =>
  fc.assert(
    fc.asyncProperty(fc.scheduler(), fc.array(fc.boolean(), { maxLength: 30 }), async (scheduler, poisoned) => {
      const [batches, called] = [[], []];
      let running = 0;
      const add = inBatches(async (items) => {
        batches.push({ items: [...items], alone: running++ === 0 });
        await scheduler.schedule(Promise.resolve());
        running--;
        if (items.some((item) => poisoned[item])) throw new Error('refused');
      });
      const calls = poisoned.map(async (_, item) => {
        await scheduler.schedule(Promise.resolve());
        called.push(item);
        return add(item);
      });
      const results = await scheduler.waitFor(Promise.allSettled(calls));

      expect(batches.flatMap(({ items }) => items)).toEqual(called);
      for (const { items, alone } of batches) {
        expect(alone).toBe(true);
        const status = items.some((item) => poisoned[item]) ? 'rejected' : 'fulfilled';
        expect(items.map((item) => results[item].status)).toEqual(items.map(() => status));
      }
    }),
    { seed: 1 },
  ));

test('calls that come during a batch share the next', async () => {
  const batches = [];
  const add = inBatches(async (items) => {
    if (batches.push(items) === 1) later = [add('b'), add('c')];
  });
  let later;
  await add('a');
  await Promise.all(later);
  expect(batches).toEqual([['a'], ['b', 'c']]);
});

test('a chore begins after the other loops, and not at all if it is stopped first', async () => {
  const [running, stopped, ran] = [new AbortController(), new AbortController(), []];
  const start = (name, { signal }, isChore) =>
    repeat({ name, everyMs: 60_000, isChore, log: silentLog, signal }, async () => void ran.push(name));
  const loops = [start('chore', running, true), start('late', stopped, true), start('urgent', running)];
  stopped.abort();
  await expect.poll(() => ran, { timeout: 20_000 }).toEqual(['urgent', 'chore']);
  running.abort();
  await Promise.all(loops.map(({ done }) => done));
});
