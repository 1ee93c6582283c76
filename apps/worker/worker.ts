import { setMaxListeners } from 'node:events';
import { advance, HandedOver } from '../../libs/sessions/advance.js';
import type { Runtime } from '../../libs/sessions/claim.js';
import { besideGuests } from '../../libs/sessions/lane.js';
import { sweep } from '../../libs/sessions/sweeper.js';
import type { Engine } from '../../libs/sessions/turn/engine.js';
import { turnRunner } from '../../libs/sessions/turn/turn.js';

export interface Worker {
  /** Takes no new turns. Each running one finishes, or is handed over at its next checkpoint. */
  stop(): Promise<void>;
}

/** Within the ten seconds that Docker gives. A turn that reaches no checkpoint by then goes on from its last. */
const DRAIN_MS = 7000;

export async function startWorker(runtime: Runtime, engine: Engine): Promise<Worker> {
  const { config, queue } = runtime;
  const draining = new AbortController();
  const halting = new AbortController();
  setMaxListeners(0, halting.signal);

  const runTurn = besideGuests(turnRunner(engine, draining.signal));
  await queue.setGlobalLimit(config.lanes.global);
  const stopWorking = queue.work(config.lanes.perWorker, (sessionId) =>
    advance(runtime, sessionId, halting.signal, runTurn),
  );
  const sweeping = sweep(runtime, draining.signal);

  return {
    async stop() {
      draining.abort();
      const deadline = setTimeout(() => halting.abort(new HandedOver()), DRAIN_MS);
      await Promise.all([stopWorking(), sweeping]);
      clearTimeout(deadline);
    },
  };
}
