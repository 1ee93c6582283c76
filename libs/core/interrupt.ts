import { createContext, Script } from 'node:vm';

const MAX_TRIES = 3;
const MAX_SLOWDOWN = 10;
const call = new Script('work()');
const context = createContext();

/**
 * Runs pure, synchronous `work`, and throws if it takes more than about `limitMs` of processor time. Only `vm` can
 * interrupt such code, and it goes by the clock: work that ran out of time on a busy machine is tried again, for
 * as long as that machine takes to give it its due.
 */
export function withinCpuTime<T>(limitMs: number, work: () => T): T {
  let timeout = limitMs;
  for (let tries = 1; ; tries++) {
    const before = process.cpuUsage();
    context.work = work;
    try {
      return call.runInContext(context, { timeout });
    } catch (error) {
      const { user, system } = process.cpuUsage(before);
      const timedOut = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
      const usedMs = (user + system) / 1000;
      if (!timedOut || usedMs >= limitMs * 0.9 || tries === MAX_TRIES) throw error;
      timeout = Math.ceil(Math.min((timeout * limitMs) / usedMs, limitMs * MAX_SLOWDOWN));
    } finally {
      context.work = undefined;
    }
  }
}
