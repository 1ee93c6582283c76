import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { messageOf, OperatorError } from '../core/errors.js';
import { readPem } from '../store/connection/tls.js';
import { type Backend, CALL_TIMEOUT_MS, NAME, QUEUE_OPTIONS, WORKER_OPTIONS } from './backend.js';

/** Like the queue's own scripts, this one needs memory, and writes to several of its keys. It leaves nothing behind. */
const TRIAL = "redis.call('SET', KEYS[1], '') return redis.call('DEL', KEYS[1], KEYS[2])";
const TRIAL_KEYS = [`bull:${NAME}:trial-1`, `bull:${NAME}:trial-2`];
const CLUSTER_REPLY = /^(CROSSSLOT|MOVED|CLUSTERDOWN)|in cluster mode/;

/** What ioredis does not take from the URL by itself. */
function optionsOf(url: string): { tls?: ConnectionOptions } {
  if (!url.startsWith('rediss:')) return {};
  const { hostname, searchParams } = new URL(url);
  const root = searchParams.get('sslrootcert');
  return {
    tls: {
      ...(root && root !== 'system' && { ca: readPem(root, 'REDIS_URL') }),
      // Services that put many servers behind one address tell them apart by this name.
      ...(!isIP(hostname.replace(/^\[|\]$/g, '')) && { servername: hostname }),
    },
  };
}

/** Connects once, tries what the queue needs, and gives the server's INFO. An `OperatorError` is one that no wait mends. */
export async function tryRedis(url: string): Promise<string> {
  const limits = { connectTimeout: CALL_TIMEOUT_MS, commandTimeout: CALL_TIMEOUT_MS, retryStrategy: () => null };
  const redis = new Redis(url, { ...optionsOf(url), lazyConnect: true, ...limits });
  // A failed `connect` says only that the connection is closed.
  let cause: unknown;
  redis.on('error', (error) => {
    cause ??= error;
  });
  try {
    await redis.connect();
    await redis.eval(TRIAL, TRIAL_KEYS.length, ...TRIAL_KEYS);
    return await redis.info();
  } catch (error) {
    if (!CLUSTER_REPLY.test(messageOf(cause ?? error))) throw cause ?? error;
    throw new OperatorError(
      'REDIS_URL leads to a Redis Cluster, which spreads the keys of the queue over several slots. Use a Redis with cluster mode off, or unset REDIS_URL to keep the queue on Postgres.',
    );
  } finally {
    redis.disconnect();
  }
}

export async function onRedis(url: string): Promise<Backend> {
  // A Redis that is down is waited for in the background, where the queue reports it.
  await tryRedis(url).catch((error: unknown) => {
    if (error instanceof OperatorError) throw error;
  });
  const connection = { url, ...optionsOf(url), retryStrategy: (tries: number) => Math.min(tries * 200, 2000) };
  const queue = new Queue(NAME, { ...QUEUE_OPTIONS, connection: { ...connection, enableOfflineQueue: false } });
  return {
    queue,
    // A Redis that is full still deletes.
    tryWrite: async () => (await queue.getBackend().client).set(queue.toKey('ping'), '', { PX: 1000 }),
    worker: (concurrency, processor) => new Worker(NAME, processor, { connection, concurrency, ...WORKER_OPTIONS }),
  };
}
