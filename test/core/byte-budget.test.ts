import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openByteBudget, takingRoom } from '../../libs/core/byte-budget.js';
import { readBody } from '../../libs/tools/web/body.js';

const MIB = 2 ** 20;
const { signal } = new AbortController();
const turn = () => new Promise((resolve) => setImmediate(resolve));

test('large files start in order, within their room, and all finish whatever fails', () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(fc.integer({ min: 9, max: 100 }), fc.nat(3), fc.boolean())), async (files) => {
      const budget = openByteBudget({ largeMiB: 40 });
      const held = new Map();
      const started = [];
      const loads = [];
      const work = async (index, [size, turns, fails]) => {
        started.push(index);
        loads.push([...held.set(index, size).values()]);
        for (let left = turns; left > 0; left--) await turn();
        held.delete(index);
        if (fails) throw new Error('failed');
      };
      await Promise.allSettled(files.map((file, index) => budget(file[0] * MIB, signal, () => work(index, file))));
      expect(started).toEqual([...files.keys()]);
      expect(loads.filter((sizes) => sizes.length > 1 && sizes.reduce((a, b) => a + b) > 40)).toEqual([]);
    }),
    { seed: 17 },
  ));

test('a file waits for none of another size, and one that gives up makes way', async () => {
  const budget = openByteBudget({ largeMiB: 40 });
  const never = () => new Promise(() => {});
  void budget(20 * MIB, signal, never);
  const stop = new AbortController();
  const waiting = budget(30 * MIB, stop.signal, never);
  const behind = budget(10 * MIB, signal, async () => 'behind');
  expect(await budget(100, signal, async () => 'small')).toBe('small');
  expect(await budget(3 * MIB, signal, async () => 'photo')).toBe('photo');
  expect(await Promise.race([behind, turn()])).toBeUndefined();
  stop.abort(new Error('stopped'));
  await expect(waiting).rejects.toThrow('stopped');
  expect(await behind).toBe('behind');
});

test.for([
  ['that state their size', { 'content-length': String(10 * MIB) }, 4],
  ['that do not', {}, 2],
  ['that are compressed', { 'content-length': '1000', 'content-encoding': 'gzip' }, 2],
])('large responses %s are read as far as there is room, until their readers are done', async ([, headers, atOnce]) => {
  const budget = openByteBudget({ largeMiB: 40 });
  const mib = Buffer.alloc(MIB);
  const held = [];
  const read = (count) =>
    takingRoom(budget, signal, async (takeRoom) => {
      await readBody({ headers: new Headers(headers), body: Array(count).fill(mib) }, 20, takeRoom);
      if (count > 1) await new Promise((done) => held.push(done));
    });
  const large = Array.from({ length: 2 * atOnce }, () => read(10));
  await read(1);
  for (let round = 0; round < 2; round++) {
    await turn();
    expect(held).toHaveLength(atOnce);
    for (const done of held.splice(0)) done();
  }
  await Promise.all(large);
});
