import { randomUUID } from 'node:crypto';
import type { Log } from '../core/log.js';
import { inBatches } from '../core/loops.js';
import { withDeadline } from '../core/time.js';
import { CALL_TIMEOUT_MS, type Job } from './backend.js';
import { onPostgres } from './postgres.js';

/** The queue only wakes workers. A job holds a session id and nothing else, so losing the queue loses no work. */
export interface WakeQueue {
  /** Asks for one more run of each session. It never rejects: the sweeper makes up for a wake-up that is lost. */
  wake(...sessionIds: string[]): Promise<void>;
  /** As `wake`, which has rank 0, but it runs only when no job of a lower rank is waiting. */
  wakeBehind(sessionId: string, rank: number): Promise<void>;
  /** As `wake`, but before every other kind of job, even if the session has one waiting among them. */
  wakeAhead(...sessionIds: string[]): Promise<void>;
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

const LAPSED_LOCK = /could not renew lock|Missing lock for job|Lock mismatch for job/;

/** The rank of `wakeAhead`. It is the lowest, and so becomes BullMQ's priority 0. */
const AHEAD = -1;

/** The session lane: one job at a time, and a wake-up that comes during a run gives exactly one more. */
const jobFor = (sessionId: string, rank: number, lane = sessionId): Job => ({
  name: sessionId,
  data: null,
  opts: {
    // BullMQ's own numbers can repeat after a crash of Postgres, and it drops a job whose id it still has.
    jobId: `wake-${randomUUID()}`,
    priority: rank - AHEAD,
    deduplication: { id: lane, keepLastIfActive: true },
    removeOnComplete: true,
    removeOnFail: true,
  },
});

export async function openQueue({ databaseUrl, redisUrl }: QueueUrls, log: Log): Promise<WakeQueue> {
  const { queue, tryWrite, worker, release } = await (redisUrl
    ? (await import('./redis.js')).onRedis(redisUrl)
    : onPostgres(databaseUrl));
  const bounded = <T>(call: () => Promise<T>): Promise<T> => withDeadline({ timeoutMs: CALL_TIMEOUT_MS }, call);

  let lastReportAt = Number.NEGATIVE_INFINITY;
  function report(err: unknown): void {
    if (performance.now() - lastReportAt < 30_000) return;
    lastReportAt = performance.now();
    const where = redisUrl ? 'Redis (REDIS_URL)' : 'Postgres';
    log.warn({ err }, `The queue on ${where} failed. Nothing is lost: turns run once it is back.`);
  }

  queue.on('error', report);

  const add = inBatches((jobs: Job[]) => bounded(() => queue.addBulk(jobs)).catch(report));
  const addAll = async (jobs: Job[]): Promise<void> => void (await Promise.all(jobs.map(add)));

  return {
    wake: (...sessionIds) => addAll(sessionIds.map((id) => jobFor(id, 0))),
    wakeBehind: (sessionId, rank) => add(jobFor(sessionId, rank)),
    wakeAhead: (...sessionIds) => addAll(sessionIds.map((id) => jobFor(id, AHEAD, `ahead-${id}`))),
    wakeOrphans: (sessionIds) => addAll(sessionIds.map((id) => jobFor(id, 0, randomUUID()))),
    async setGlobalLimit(limit) {
      await bounded(() => queue.setGlobalConcurrency(limit)).catch(report);
    },
    async ping() {
      await bounded(tryWrite);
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
    close: () => bounded(() => queue.close().finally(release)).catch(report),
  };
}
