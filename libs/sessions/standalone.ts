import { setMaxListeners } from 'node:events';
import { pause } from '../core/time.js';
import { isParked } from '../core/waiting.js';
import type { WakeQueue } from '../queue/queue.js';
import { ringAlarms } from '../store/lines.js';
import { sessionStatus } from '../store/progress.js';
import { HandedOver } from '../turns/claim.js';
import type { Engine } from '../turns/engine.js';
import { turnRunner } from '../turns/run.js';
import { advance } from './advance.js';
import { withOwnLane } from './global-lane.js';
import type { Runtime } from './runtime.js';

const RETRY_MS = 250;

/**
 * Hears only this process's own wake-ups. A standalone process has its folder's config, which the other sessions of a shared
 * database must never get, so it takes nothing off the real queue and runs no sweeper.
 */
export function standaloneQueue(): WakeQueue {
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
    wakeAhead: wake,
    wakeOrphans: (sessionIds) => wake(...sessionIds),
    // Its places in the global lane are kept in Postgres: see global-lane.ts.
    async setGlobalLimit() {},
    async ping() {},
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

/** Runs the sessions that a `standaloneQueue` is told of, until the returned function is called. */
export function workStandalone(runtime: Runtime, engine: Engine): () => Promise<void> {
  const { config, store, queue } = runtime;
  const leaving = new AbortController();
  const { signal } = leaving;
  setMaxListeners(0, signal);
  const runTurn = withOwnLane(turnRunner(engine, runtime.features, signal));

  /** In the sweeper's stead: another lease may have been in the way, the database away, or the turn parked. */
  async function retryIfDue(sessionId: string): Promise<void> {
    const status = await sessionStatus(store, sessionId).catch(() => undefined);
    if (status?.state === 'idle' || (status?.state === 'waiting' && !isParked(status.waiting))) return;
    await pause(RETRY_MS, signal);
    await ringAlarms(store, sessionId).catch(() => {});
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
