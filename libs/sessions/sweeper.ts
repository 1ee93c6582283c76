import { repeat } from '../core/loops.js';
import { sweepReviews } from '../review/overdue.js';
import { dropOldAlertWindows, releaseGathered } from '../store/alerts.js';
import { absentHolders, endLeasesOf } from '../store/holders.js';
import { callForFreeLocks, dropDeadLocks, stalledInLockLines } from '../store/locks.js';
import { stalledSessions } from '../store/sessions.js';
import { dropDeadReservations } from '../store/spend.js';
import { dropOldTallies } from '../store/tally.js';
import { wakeParked } from './alarms.js';
import type { Runtime } from './runtime.js';

const SWEEP_EVERY_MS = 2000;
/** A process counts as dead when it is absent at two looks in a row. One that is alive reconnects sooner. */
const ROLL_CALL_EVERY_MS = 1000;
const TIDY_EVERY_MS = 10 * 60_000;
const SESSIONS_PER_SWEEP = 500;

/** Makes up for every wake-up that was lost, and for what only time brings about. Any number of these may run. */
export async function sweep(runtime: Runtime, signal: AbortSignal): Promise<void> {
  const { config, store, queue, log } = runtime;
  let isFirst = true;
  const sweeper = repeat({ name: 'sweep for stalled work', everyMs: SWEEP_EVERY_MS, log, signal }, async () => {
    await queue.setGlobalLimit(config.lanes.global);
    // A whole line stands still while its first is queued behind a backlog.
    await queue.wakeAhead(...(await stalledInLockLines(store, SWEEP_EVERY_MS, SESSIONS_PER_SWEEP)));
    const stalled = await stalledSessions(store, isFirst ? 0 : SWEEP_EVERY_MS, SESSIONS_PER_SWEEP);
    isFirst = false;
    await queue.wake(...stalled, ...(await releaseGathered(store)));
    await callForFreeLocks(store);
  });
  let wereAbsent: number[] = [];
  const rollCall = repeat({ name: 'look for dead workers', everyMs: ROLL_CALL_EVERY_MS, log, signal }, async () => {
    const before = wereAbsent;
    wereAbsent = [];
    wereAbsent = await absentHolders(store);
    const dead = wereAbsent.filter((holder) => before.includes(holder));
    if (dead.length > 0) await queue.wakeOrphans(await endLeasesOf(store, dead));
  });
  const expirer = repeat(
    { name: 'sweep for overdue reviews', everyMs: SWEEP_EVERY_MS, isChore: true, log, signal },
    async () => queue.wake(...(await sweepReviews(store, log, config.console.url))),
  );
  const tidier = repeat({ name: 'drop spent rows', everyMs: TIDY_EVERY_MS, isChore: true, log, signal }, async () => {
    await dropDeadReservations(store);
    await dropDeadLocks(store);
    await dropOldTallies(store);
    await dropOldAlertWindows(store);
  });
  await Promise.all([sweeper.done, rollCall.done, expirer.done, tidier.done, wakeParked(runtime, signal)]);
}
