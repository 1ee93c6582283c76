import { derivedId } from '../core/ids.js';
import type { SessionLease } from '../core/lease.js';
import { Parked } from '../core/waiting.js';
import { callFirst, inLine, leaveLine } from '../store/lines.js';
import { LOCK_LINES, liveLocks, tryLock, unlock } from '../store/locks.js';
import type { Store } from '../store/store.js';
import type { Lock } from './tool.js';

const MAX_WAIT_MS = 10 * 60_000;

/**
 * Takes one of a lock's places, across workers, and gives the function that frees it. While there is none, it throws
 * `Parked`. It gives nothing once the turn has waited too long.
 */
export async function takeLock(
  store: Store,
  lease: SessionLease,
  { resource, places = 1 }: Lock,
): Promise<(() => Promise<void>) | undefined> {
  const line = LOCK_LINES + derivedId(resource);
  const all = Array.from({ length: places }, (_, number) => `${line} ${number}`);

  const queueing = { lines: [line], mostSleepMs: (waitedMs: number) => Math.max(0, MAX_WAIT_MS - waitedMs) };
  const result = await inLine<{ place: string; spare: number }>(store, lease, queueing, async ({ ahead }) => {
    const taken = await liveLocks(store, line);
    const free = all.filter((each) => !taken.includes(each));
    // The first of the free places are left for those who have waited longer.
    for (const place of free.slice(ahead(line))) {
      if (await tryLock(store, lease, place)) return { got: { place, spare: free.length - 1 } };
    }
    return { line };
  });
  if ('got' in result) {
    const { place, spare } = result.got;
    // A holder that died has called nobody, and its place would stay empty for as long as the line lasts.
    if (result.hasWaited && spare > 0) await callFirst(store, line, spare);
    return () => unlock(store, lease, [place], line);
  }
  if (result.waitedMs < MAX_WAIT_MS) throw new Parked('lock');
  await leaveLine(store, lease);
  return undefined;
}
