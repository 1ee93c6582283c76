import type { JobsOptions } from 'bullmq';

/** Each format has a queue of its own, so that an older process that is still running takes no job from a newer one. */
export const NAME = 'sessions-2';
export const CALL_TIMEOUT_MS = 5000;

/** Nothing reads BullMQ's events, of which it would keep 10,000 and, on Postgres, scan them all for each job. */
export const QUEUE_OPTIONS = { streams: { events: { maxLen: 100 } } };

// A dead worker's job blocks its session and fills a place in the global lane until it is found stalled. How often
// a turn may die is counted in Postgres, so BullMQ never gives up on a job.
const STALL_OPTIONS = { lockDuration: 6000, lockRenewTime: 2000, stalledInterval: 1500, maxStalledCount: 1_000_000 };
/** Left alone, BullMQ takes no job for 15 s after it has lost a connection. */
export const WORKER_OPTIONS = { ...STALL_OPTIONS, runRetryDelay: 500 };

export interface Job {
  name: string;
  data: null;
  opts: JobsOptions;
}

type Processor = (job: { name: string }) => Promise<void>;

interface Closable {
  on(event: 'error', listener: (error: Error) => void): unknown;
  close(force?: boolean): Promise<void>;
}

/** BullMQ on Postgres or on Redis. */
export interface Backend {
  queue: Closable & {
    addBulk(jobs: Job[]): Promise<unknown>;
    setGlobalConcurrency(limit: number): Promise<unknown>;
  };
  /** Rejects where adding a job would, and adds none. */
  tryWrite(): Promise<unknown>;
  worker(concurrency: number, processor: Processor): Closable;
  /** Ends the connections that BullMQ was lent, and so does not end itself. */
  release?(): Promise<unknown>;
}
