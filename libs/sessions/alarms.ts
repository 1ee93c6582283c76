import { repeat } from '../core/loops.js';
import type { WakeQueue } from '../queue/queue.js';
import { LANE_LINE } from '../store/lanes.js';
import { type Alarms, ringAlarms } from '../store/lines.js';
import { LOCK_LINES } from '../store/locks.js';
import type { Runtime } from './runtime.js';

/** Each alarm that is set is signalled, so this is only for a signal that was missed. */
const LOOK_EVERY_MS = 2000;
/** An alarm that is overdue belongs to a session that is being written to. */
const SOONEST_MS = 5;
/** A turn that gave up its lane goes behind everyone else. */
const LAST_RANK = 1_000_000;

/** A lock stands idle while its next holder is queued. Behind a backlog, its line would grow faster than it moves. */
function enqueue(queue: WakeQueue, { id, line }: Alarms['woken'][number]): Promise<void> {
  if (line.startsWith(LOCK_LINES)) return queue.wakeAhead(id);
  return queue.wakeBehind(id, line === LANE_LINE ? LAST_RANK : 0);
}

/** Wakes parked turns when their time has come, in the order of their arrival. Any number of these may run. */
export async function wakeParked({ store, queue, signals, log }: Runtime, signal: AbortSignal): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const clock = repeat({ name: 'wake parked turns', everyMs: LOOK_EVERY_MS, log, signal }, async () => {
    const { woken, nextInMs } = await ringAlarms(store);
    clearTimeout(timer);
    if (nextInMs !== null) timer = setTimeout(clock.poke, Math.min(LOOK_EVERY_MS, Math.max(SOONEST_MS, nextInMs)));
    await Promise.all(woken.map((session) => enqueue(queue, session)));
  });
  const unsubscribe = signals.on('alarm', '', clock.poke);
  await clock.done;
  unsubscribe();
  clearTimeout(timer);
}
