import { randomUUID } from 'node:crypto';
import { type ConnectionOptions, createPostgresBackend, type JobsOptions, Queue, Worker } from 'bullmq';
import type { Log } from '../core/log.js';
import { inBatches } from '../core/loops.js';
import { withDeadline } from '../core/time.js';

/** The queue only wakes workers. A job holds a session id and nothing else, so losing the queue loses no work. */
export interface WakeQueue {
  /** Asks for one more run of each session. It never rejects: the sweeper makes up for a wake-up that is lost. */
  wake(...sessionIds: string[]): Promise<void>;
  /** As `wake`, which has rank 0, but it runs only when no job of a lower rank is waiting. */
  wakeBehind(sessionId: string, rank: number): Promise<void>;
  /** As `wake`, for the sessions of a dead worker. It does not wait until that worker's jobs are found stalled. */
  wakeOrphans(sessionIds: string[]): Promise<void>;
  /** Sets the global lane: how many jobs run at once across all workers. */
  setGlobalLimit(limit: number): Promise<void>;
  /** Rejects unless the queue answers and takes a write. */
  ping(): Promise<void>;
  /** Runs jobs until the returned function is called, which then waits for those under way. */
  work(concurrency: number, run: (sessionId: string) => Promise<void>): () => Promise<void>;
  close(): Promise<void>;
}

export interface QueueUrls {
  databaseUrl: string;
  redisUrl?: string;
}

/** Each format has a queue of its own, so that an older process that is still running takes no job from a newer one. */
const NAME = 'sessions-2';
const CALL_TIMEOUT_MS = 5000;

/** Nothing reads BullMQ's events, of which it would keep 10,000 and, on Postgres, scan them all for each job. */
const QUEUE_OPTIONS = { streams: { events: { maxLen: 100 } } };

// A dead worker's job blocks its session and fills a place in the global lane until it is found stalled. How often
// a turn may die is counted in Postgres, so BullMQ never gives up on a job.
const STALL_OPTIONS = { lockDuration: 6000, lockRenewTime: 2000, stalledInterval: 1500, maxStalledCount: 1_000_000 };
/** Left alone, BullMQ takes no job for 15 s after it has lost a connection. */
const WORKER_OPTIONS = { ...STALL_OPTIONS, runRetryDelay: 500 };

const LAPSED_LOCK = /could not renew lock|Missing lock for job|Lock mismatch for job/;

interface Job {
  name: string;
  data: null;
  opts: JobsOptions;
}

/** The session lane: one job at a time, and a wake-up that comes during a run gives exactly one more. */
const jobFor = (sessionId: string, rank: number, lane = sessionId): Job => ({
  name: sessionId,
  data: null,
  opts: {
    // BullMQ's own numbers can repeat after a crash of Postgres, and it drops a job whose id it still has.
    jobId: `wake-${randomUUID()}`,
    priority: rank,
    deduplication: { id: lane, keepLastIfActive: true },
    removeOnComplete: true,
    removeOnFail: true,
  },
});

type Processor = (job: { name: string }) => Promise<void>;

interface Closable {
  on(event: 'error', listener: (error: Error) => void): unknown;
  close(force?: boolean): Promise<void>;
}

interface Backend {
  queue: Closable & {
    addBulk(jobs: Job[]): Promise<unknown>;
    setGlobalConcurrency(limit: number): Promise<unknown>;
    removeDeduplicationKey(id: string): Promise<unknown>;
    waitUntilReady(): Promise<unknown>;
  };
  worker(concurrency: number, processor: Processor): Closable;
}

function onPostgres(connectionString: string): Backend {
  // The queue is rebuilt from the sessions whenever it is lost, so its commits need not wait for the disk.
  const options = '-c synchronous_commit=off';
  const timeouts = { connectionTimeoutMillis: CALL_TIMEOUT_MS * 3, query_timeout: CALL_TIMEOUT_MS * 3 };
  const connection = { connectionString, max: 3, keepAlive: true, options, ...timeouts };
  const queueOptions = { ...QUEUE_OPTIONS, connection: { ...connection, migrate: true } };
  return {
    queue: new Queue(NAME, queueOptions, createPostgresBackend),
    worker: (concurrency, processor) =>
      new Worker(NAME, processor, { connection, concurrency, ...WORKER_OPTIONS }, createPostgresBackend),
  };
}

function onRedis(url: string): Backend {
  const connection: ConnectionOptions = { url, retryStrategy: (tries) => Math.min(tries * 200, 2000) };
  return {
    queue: new Queue(NAME, { ...QUEUE_OPTIONS, connection: { ...connection, enableOfflineQueue: false } }),
    worker: (concurrency, processor) => new Worker(NAME, processor, { connection, concurrency, ...WORKER_OPTIONS }),
  };
}

export async function openQueue({ databaseUrl, redisUrl }: QueueUrls, log: Log): Promise<WakeQueue> {
  const { queue, worker } = redisUrl ? onRedis(redisUrl) : onPostgres(databaseUrl);
  const bounded = <T>(call: () => Promise<T>): Promise<T> => withDeadline({ timeoutMs: CALL_TIMEOUT_MS }, call);

  let lastReportAt = Number.NEGATIVE_INFINITY;
  function report(err: unknown): void {
    if (performance.now() - lastReportAt < 30_000) return;
    lastReportAt = performance.now();
    const where = redisUrl ? 'Redis (REDIS_URL)' : 'Postgres';
    log.warn({ err }, `The queue on ${where} failed. Nothing is lost: turns run once it is back.`);
  }

  queue.on('error', report);
  // On Postgres this creates the queue's tables. A Redis that is down is simply waited for in the background.
  if (!redisUrl) await queue.waitUntilReady();

  const add = inBatches((jobs: Job[]) => bounded(() => queue.addBulk(jobs)).catch(report));

  return {
    async wake(...sessionIds) {
      await Promise.all(sessionIds.map((id) => add(jobFor(id, 0))));
    },
    wakeBehind: (sessionId, rank) => add(jobFor(sessionId, rank)),
    async wakeOrphans(sessionIds) {
      await Promise.all(sessionIds.map((id) => add(jobFor(id, 0, randomUUID()))));
    },
    async setGlobalLimit(limit) {
      await bounded(() => queue.setGlobalConcurrency(limit)).catch(report);
    },
    async ping() {
      // No session has this id, so nothing is removed.
      await bounded(() => queue.removeDeduplicationKey('ping'));
    },
    work(concurrency, run) {
      const running = new Set<Promise<void>>();
      const consumer = worker(concurrency, ({ name }) => {
        const job = run(name).finally(() => running.delete(job));
        running.add(job);
        return job;
      });
      // A job whose lock has lapsed is only run once more, and its session's lease makes that harmless.
      consumer.on('error', (err) =>
        LAPSED_LOCK.test(err.message) ? log.debug({ err }, 'A job lost its lock') : report(err),
      );
      return async () => {
        const closing = consumer.close();
        while (running.size > 0) await Promise.allSettled(running);
        await bounded(() => closing).catch(report);
      };
    },
    close: () => bounded(() => queue.close()).catch(report),
  };
}
