import { isDeepStrictEqual } from 'node:util';
import { retain } from '../../libs/sessions/records/personal.js';
import type { Runtime } from '../../libs/sessions/runtime.js';
import type { Feature } from '../../libs/turns/feature.js';

/** What a worker does besides turns. */
export interface Chores {
  /** Starts afresh each one whose part of the config has changed. */
  refresh(): Promise<void>;
  stop(): Promise<void>;
}

function startChore(runtime: Runtime, { run, runsWith = [] }: Pick<Feature, 'run' | 'runsWith'>): Chores {
  const settings = (): unknown[] => runsWith.map((key) => runtime.config[key]);
  let startedWith = settings();
  let stopping = new AbortController();
  let done = run?.(runtime, stopping.signal);

  async function stop(): Promise<void> {
    stopping.abort();
    await done;
  }

  return {
    stop,
    async refresh() {
      if (stopping.signal.aborted || isDeepStrictEqual(startedWith, settings())) return;
      stopping.abort();
      [startedWith, stopping] = [settings(), new AbortController()];
      const [{ signal }, former] = [stopping, done];
      done = former?.then(() => run?.(runtime, signal));
      await former;
    },
  };
}

export function startChores(runtime: Runtime): Chores {
  const chores = [...runtime.features, { run: retain }].map((each) => startChore(runtime, each));
  return {
    refresh: async () => void (await Promise.all(chores.map((each) => each.refresh()))),
    stop: async () => void (await Promise.all(chores.map((each) => each.stop()))),
  };
}
