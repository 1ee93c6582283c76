import { setImmediate } from 'node:timers/promises';

const BUSY_MS = 10;

/** Maps a long list, and lets the event loop turn every few milliseconds. A short one never waits. */
export async function mapYielding<T, U>(items: Iterable<T>, map: (item: T, index: number) => U): Promise<U[]> {
  const mapped: U[] = [];
  let since = performance.now();
  for (const item of items) {
    mapped.push(map(item, mapped.length));
    if (performance.now() - since < BUSY_MS) continue;
    await setImmediate();
    since = performance.now();
  }
  return mapped;
}
