import { once, setMaxListeners } from 'node:events';
import { advance } from '../../libs/sessions/advance.js';
import { sharingLanes } from '../../libs/sessions/global-lane.js';
import type { Runtime } from '../../libs/sessions/runtime.js';
import { sweep } from '../../libs/sessions/sweeper.js';
import { HandedOver } from '../../libs/turns/claim.js';
import type { Engine } from '../../libs/turns/engine.js';
import { turnRunner } from '../../libs/turns/run.js';
import { publishFoundTools } from './found-tools.js';

export interface Worker {
  /** Takes no new turns. Each running one finishes, or is handed over at its next checkpoint. */
  drain(): void;
  /** Drains, and waits until no turn is running. */
  stop(): Promise<void>;
}

/** Within the ten seconds that Docker gives. A turn that reaches no checkpoint by then goes on from its last. */
const DRAIN_MS = 7000;

export async function startWorker(runtime: Runtime, engine: Engine): Promise<Worker> {
  const { config, queue } = runtime;
  const draining = new AbortController();
  const halting = new AbortController();
  setMaxListeners(0, halting.signal);

  const runTurn = sharingLanes(turnRunner(engine, runtime.features, draining.signal));
  await queue.setGlobalLimit(config.lanes.global);
  // BullMQ can still hand over a job that it was waiting for when it was closed. That one is left for another worker.
  const stopWorking = queue.work(config.lanes.perWorker, (sessionId) =>
    draining.signal.aborted ? queue.wake(sessionId) : advance(runtime, sessionId, halting.signal, runTurn),
  );
  const sweeping = sweep(runtime, draining.signal);
  const publishing = publishFoundTools(runtime, engine.mcp, draining.signal);

  const drained = once(draining.signal, 'abort').then(async () => {
    const deadline = setTimeout(() => halting.abort(new HandedOver()), DRAIN_MS);
    await Promise.all([stopWorking(), sweeping, publishing]);
    clearTimeout(deadline);
  });

  return {
    drain: () => draining.abort(),
    stop() {
      draining.abort();
      return drained;
    },
  };
}
