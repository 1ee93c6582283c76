import { expect, onTestFinished, test, vi } from 'vitest';
import { holdLease, LeaseLost } from '../../libs/core/lease.js';

function hold(renew) {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  return holdLease({ ttlMs: 8000, renewEveryMs: 2000 }, performance.now(), renew);
}

test('a lease that ran out while the database was away is not put down to a stall', async () => {
  const held = hold(() => Promise.reject(new Error('The database is away.')));
  await vi.advanceTimersByTimeAsync(60_000);
  held.stop();
  expect([held.signal.reason, held.hasStalled()]).toEqual([expect.any(LeaseLost), false]);
});

test('a process that stood still learns that its lease has run out, and why', () => {
  const held = hold(async () => true);
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 9000);
  onTestFinished(() => clock.mockRestore());
  expect(held.assertLive).toThrow(LeaseLost);
  expect(held.hasStalled()).toBe(true);
});
