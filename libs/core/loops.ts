import type { Log } from './log.js';
import { pause } from './time.js';

export interface Repeating {
  /** Runs the task at once or, if it is running, once more after that. */
  poke(): void;
  /** Resolves after the signal has aborted and the last run has ended. */
  done: Promise<void>;
}

interface Loop {
  name: string;
  everyMs: number;
  /** Nobody waits for its first run, which therefore leaves a starting process to the messages that have waited. */
  isChore?: boolean;
  log: Log;
  signal: AbortSignal;
}

const CHORES_BEGIN_MS = 500;

/** Runs a task now, when poked, and at least every `everyMs`, never twice at once. A failure is logged and outlived. */
export function repeat({ name, everyMs, isChore, log, signal }: Loop, task: () => Promise<void>): Repeating {
  let poked = false;
  let wake = (): void => {};

  function poke(): void {
    poked = true;
    wake();
  }

  async function run(): Promise<void> {
    if (isChore) await pause(CHORES_BEGIN_MS, signal);
    let failing = false;
    while (!signal.aborted) {
      poked = false;
      try {
        await task();
        failing = false;
      } catch (err) {
        if (!failing && !signal.aborted) log.error({ err }, `Could not ${name}. Trying again until it works.`);
        failing = true;
      }
      if (poked || signal.aborted) continue;
      await new Promise<void>((resolve) => {
        // Loops that kept in step would each need a database connection of their own.
        const timer = setTimeout(resolve, everyMs * (1 - Math.random() / 10));
        wake = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
  }

  signal.addEventListener('abort', poke, { once: true });
  return { poke, done: Promise.resolve().then(run) };
}

/** Runs tasks with the same key one after another, in the order of the calls. */
export function inOrder(): <T>(key: string, task: () => Promise<T>) => Promise<T> {
  const tails = new Map<string, Promise<unknown>>();
  return (key, task) => {
    // A failure passes down the line, so that a later task never overtakes one that will be tried again.
    const result = (tails.get(key) ?? Promise.resolve()).then(task);
    tails.set(key, result);
    const forget = (): void => {
      if (tails.get(key) === result) tails.delete(key);
    };
    result.then(forget, forget);
    return result;
  };
}

/**
 * Joins the calls that come while a batch is under way into the next batch. A lone call waits for nothing, and a burst
 * takes a few round trips instead of one each. A call settles as its batch does.
 */
export function inBatches<T>(run: (items: T[]) => Promise<unknown>): (item: T) => Promise<void> {
  let last: Promise<void> = Promise.resolve();
  let gathering: T[] | undefined;
  return (item) => {
    if (!gathering) {
      const items: T[] = [];
      gathering = items;
      const start = async (): Promise<void> => {
        gathering = undefined;
        await run(items);
      };
      last = last.then(start, start);
    }
    gathering.push(item);
    return last;
  };
}
