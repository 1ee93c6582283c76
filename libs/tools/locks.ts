import { derivedId } from '../core/ids.js';
import type { SessionLease } from '../core/lease.js';
import { Parked } from '../core/waiting.js';
import { inLine, leaveLine } from '../store/lines.js';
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

  const result = await inLine<string>(store, lease, [line], async ({ ahead }) => {
    const taken = await liveLocks(store, line);
    // The first of the free places are left for those who have waited longer.
    for (const place of all.filter((each) => !taken.includes(each)).slice(ahead(line))) {
      if (await tryLock(store, lease, place)) return { got: place };
    }
    return { line };
  });
  if ('got' in result) return () => unlock(store, lease, [result.got], line);
  if (result.waitedMs < MAX_WAIT_MS) throw new Parked('lock');
  await leaveLine(store, lease);
  return undefined;
}
