import type { WakeQueue } from '../queue/queue.js';

/**
 * When a worker dies, any of its turns may be the cause. A turn that has been through several deaths in a row is a
 * suspect, and a worker runs only one suspect at a time. So only the true cause goes on dying, and is given up.
 */
export interface Quarantine {
  /** Gives the function that makes room again. If there is none now, it gives nothing, and wakes the session later. */
  enter(sessionId: string): (() => Promise<void>) | undefined;
}

export function createQuarantine(queue: WakeQueue): Quarantine {
  const turnedAway = new Set<string>();
  let isTaken = false;
  return {
    enter(sessionId) {
      if (isTaken) return void turnedAway.add(sessionId);
      isTaken = true;
      turnedAway.delete(sessionId);
      return () => {
        isTaken = false;
        const [next] = turnedAway;
        // If another worker has taken that one meanwhile, the sweeper wakes the rest.
        return next !== undefined && turnedAway.delete(next) ? queue.wake(next) : Promise.resolve();
      };
    },
  };
}
