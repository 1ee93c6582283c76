import pLimit from 'p-limit';
import { openSubprocess } from '../../core/subprocess.js';
import { mapYielding } from '../../core/yielding.js';
import type { Item, Job, Kind } from './jobs.js';

const HEAP_MIB = 1024;
const TIMEOUT_MS = 120_000;
const IDLE_MS = 10_000;
const LONG_CHARACTERS = 30_000;

type Ask = (job: Job, signal?: AbortSignal) => Promise<string[] | undefined>;

/** One process that takes jobs in order, and is ended once it has been idle for a while. */
function openFormatter(): Ask {
  const child = openSubprocess<Job, string[]>('libs/channels/formatter/main', HEAP_MIB);
  const inOrder = pLimit(1);
  let idle: NodeJS.Timeout | undefined;

  async function ask(job: Job, signal?: AbortSignal): Promise<string[] | undefined> {
    clearTimeout(idle);
    try {
      const answered = await child.ask(job, { timeoutMs: TIMEOUT_MS, signal });
      return 'reply' in answered ? answered.reply : undefined;
    } finally {
      idle = setTimeout(child.close, IDLE_MS).unref();
    }
  }

  return (job, signal) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      // A turn that is stopped does not wait for the jobs ahead of its own.
      const leave = (): void => reject(signal?.reason);
      signal?.addEventListener('abort', leave);
      void inOrder(ask, job, signal)
        .then(resolve, reject)
        .finally(() => signal?.removeEventListener('abort', leave));
    });
}

/** A long text takes seconds, so the others do not queue behind it. */
const [forLong, forOthers] = [openFormatter(), openFormatter()];

/** Does a job in a formatter process. Gives nothing if that process could not be started, died or hung. */
export async function runApart<K extends Kind>(job: Job<K>, signal?: AbortSignal): Promise<Item<K>[] | undefined> {
  const items = await (job.text.length > LONG_CHARACTERS ? forLong : forOthers)(job, signal);
  return items && mapYielding(items, (json): Item<K> => JSON.parse(json));
}
