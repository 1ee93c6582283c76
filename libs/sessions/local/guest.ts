import { setMaxListeners } from 'node:events';
import { pause } from '../../core/time.js';
import type { WakeQueue } from '../../queue/queue.js';
import { sessionStatus } from '../../store/progress.js';
import { advance, HandedOver } from '../advance.js';
import type { Runtime } from '../claim.js';
import { asGuest } from '../lane.js';
import type { Engine } from '../turn/engine.js';
import { turnRunner } from '../turn/turn.js';

const RETRY_MS = 250;

/**
 * Hears only this process's own wake-ups. A guest has its folder's config, which the other sessions of a shared
 * database must never get, so it takes nothing off the real queue and runs no sweeper.
 */
export function guestQueue(): WakeQueue {
  const runs = new Map<string, Promise<void>>();
  const woken = new Set<string>();
  let runOnce: ((sessionId: string) => Promise<void>) | undefined;

  async function run(sessionId: string): Promise<void> {
    while (woken.delete(sessionId)) await runOnce?.(sessionId);
    runs.delete(sessionId);
  }

  async function wake(...sessionIds: string[]): Promise<void> {
    for (const id of sessionIds) {
      woken.add(id);
      if (runOnce && !runs.has(id)) runs.set(id, run(id));
    }
  }

  return {
    wake,
    wakeBehind: (sessionId) => wake(sessionId),
    // A guest's place in the global lane is kept in Postgres: see lane.ts.
    async setGlobalLimit() {},
    work(_concurrency, given) {
      runOnce = given;
      return async () => {
        runOnce = undefined;
        await Promise.all(runs.values());
      };
    },
    async close() {},
  };
}

/** Runs the sessions that a `guestQueue` is told of, until the returned function is called. */
export function workAsGuest(runtime: Runtime, engine: Engine): () => Promise<void> {
  const { config, store, queue } = runtime;
  const leaving = new AbortController();
  const { signal } = leaving;
  setMaxListeners(0, signal);
  const runTurn = asGuest(turnRunner(engine, signal));

  /** In the sweeper's stead: another lease may have been in the way, or the database away. */
  async function retryIfDue(sessionId: string): Promise<void> {
    const status = await sessionStatus(store, sessionId).catch(() => undefined);
    if (status?.state === 'idle' || status?.state === 'waiting') return;
    await pause(RETRY_MS, signal);
    await queue.wake(sessionId);
  }

  const stopWorking = queue.work(config.lanes.perWorker, async (sessionId) => {
    await advance(runtime, sessionId, signal, runTurn);
    void retryIfDue(sessionId);
  });
  return () => {
    leaving.abort(new HandedOver());
    return stopWorking();
  };
}
