import type { Line } from '../../../libs/admission/local/line.js';
import type { Boot } from '../boot.js';
import { type Confirm, requireTrust } from '../trust/trust.js';
import { dialDaemon } from './ipc.js';

/**
 * Gives the function that opens a line: to the daemon if one is running at that moment, and otherwise to this process.
 * A daemon uses the config that it was started with, so only the second needs the folder to be trusted.
 */
export function linesFor(boot: Boot, confirm?: Confirm): () => Promise<Line> {
  let here: Promise<() => Line> | undefined;

  async function startHere(): Promise<() => Line> {
    await requireTrust(boot, confirm);
    const { runInProcess } = await import('./in-process.js');
    return runInProcess(boot);
  }

  return async () => {
    const remote = await dialDaemon(boot.config.state.dataDir);
    if (remote) return remote;
    here ??= startHere().catch((error: unknown) => {
      here = undefined;
      throw error;
    });
    return (await here)();
  };
}
