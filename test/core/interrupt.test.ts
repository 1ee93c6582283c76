import { expect, test, vi } from 'vitest';
import { withinCpuTime } from '../../libs/core/interrupt.js';

/** Lets the clock run and the processor rest, as a process does that waits for its turn. */
const stall = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);

test('work that never ends is interrupted', () => {
  const spin = () => {
    for (;;);
  };
  expect(() => withinCpuTime(20, spin)).toThrow(/timed out/);
});

test('work that was given no processor time is tried again', () => {
  const work = vi.fn(() => 'done').mockImplementationOnce(stall);
  expect(withinCpuTime(500, work)).toBe('done');
});

test('work that throws is not', () => {
  const work = vi.fn(() => JSON.parse('{'));
  expect(() => withinCpuTime(5000, work)).toThrow(SyntaxError);
  expect(work).toHaveBeenCalledOnce();
});
