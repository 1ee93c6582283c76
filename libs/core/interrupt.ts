import { createContext, Script } from 'node:vm';

const MAX_TRIES = 3;
const call = new Script('work()');
const context = createContext();

/**
 * Runs pure, synchronous `work`, and throws if it takes more than about `limitMs` of processor time. Only `vm` can
 * interrupt such code, and it goes by the clock: work that ran out of time on a busy machine is tried again.
 */
export function withinCpuTime<T>(limitMs: number, work: () => T): T {
  const before = process.cpuUsage();
  for (let tries = 1; ; tries++) {
    context.work = work;
    try {
      return call.runInContext(context, { timeout: limitMs });
    } catch (error) {
      const { user, system } = process.cpuUsage(before);
      const timedOut = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
      const wasStarved = timedOut && (user + system) / 1000 < limitMs * 0.9;
      if (!wasStarved || tries === MAX_TRIES) throw error;
    } finally {
      context.work = undefined;
    }
  }
}
