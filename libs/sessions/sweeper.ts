import { repeat } from '../core/loops.js';
import { sweepReviews } from '../review/overdue.js';
import { stalledSessions } from '../store/sessions.js';
import { dropDeadReservations } from '../store/spend.js';
import { dropOldTallies } from '../store/tally.js';
import type { Runtime } from './runtime.js';

const SWEEP_EVERY_MS = 2000;
const TIDY_EVERY_MS = 10 * 60_000;
const SESSIONS_PER_SWEEP = 500;

/** Makes up for every wake-up that was lost, and for what only time brings about. Any number of these may run. */
export async function sweep({ config, store, queue, log }: Runtime, signal: AbortSignal): Promise<void> {
  let isFirst = true;
  const sweeper = repeat({ name: 'sweep for stalled work', everyMs: SWEEP_EVERY_MS, log, signal }, async () => {
    await queue.setGlobalLimit(config.lanes.global);
    const stalled = await stalledSessions(store, isFirst ? 0 : SWEEP_EVERY_MS, SESSIONS_PER_SWEEP);
    isFirst = false;
    await queue.wake(...stalled);
  });
  const expirer = repeat({ name: 'sweep for overdue reviews', everyMs: SWEEP_EVERY_MS, log, signal }, async () =>
    queue.wake(...(await sweepReviews(store, log, config.console.url))),
  );
  const tidier = repeat({ name: 'drop spent rows', everyMs: TIDY_EVERY_MS, log, signal }, async () => {
    await dropDeadReservations(store);
    await dropOldTallies(store);
  });
  await Promise.all([sweeper.done, expirer.done, tidier.done]);
}
