// Decides which process syncs a source, and when.
import { holdLease, LeaseLost, type LeaseTerms } from '../core/lease.js';
import type { Log } from '../core/log.js';
import { repeat } from '../core/loops.js';
import { pause } from '../core/time.js';
import { dropSource } from '../store/knowledge/segments.js';
import {
  claimSource,
  type Due,
  releaseSource,
  renewSource,
  type SourceLease,
  sourceState,
  unwantedSourceIds,
} from '../store/knowledge/sources.js';
import type { Store } from '../store/store.js';
import { type NamedSource, sourcesOf } from './scope.js';
import { type Changes, type SyncOptions, type SyncServices, syncSource } from './sync.js';

const LEASE: LeaseTerms = { ttlMs: 10_000, renewEveryMs: 2000 };
/** How often a worker asks whether a sync is due, and a command whether another's has ended. */
const CHECK_MS = 10_000;
const WAIT_MS = 250;
/** How soon a source that could not be read is tried again, unless its `refresh` is sooner. */
const RETRY_MS = 300_000;
/** Every process with a source in its config says so each hour. The index goes once none has for a day. */
const WANT_EVERY_MS = 3_600_000;
const UNWANTED_MS = 86_400_000;

/** Runs `work` under a source's lease. Returns nothing if another process has the lease, or if no sync is due. */
async function underLease<T>(
  store: Store,
  { sourceId, due, signal }: { sourceId: string; due?: Due; signal: AbortSignal },
  work: (lease: SourceLease, signal: AbortSignal) => Promise<T>,
): Promise<{ result: T } | undefined> {
  const askedAt = performance.now();
  const lease = await claimSource(store, sourceId, LEASE.ttlMs, due);
  if (!lease) return undefined;
  const held = holdLease(LEASE, askedAt, () => renewSource(store, lease, LEASE.ttlMs));
  // `AbortSignal.any` would leave something behind on the worker's signal for each sync.
  const either = new AbortController();
  const stop = (): void => either.abort(signal.aborted ? signal.reason : held.signal.reason);
  for (const each of [signal, held.signal]) each.addEventListener('abort', stop);
  try {
    signal.throwIfAborted();
    return { result: await work(lease, either.signal) };
  } catch (error) {
    if (error instanceof LeaseLost) return undefined;
    throw error;
  } finally {
    signal.removeEventListener('abort', stop);
    held.stop();
    // If this fails, the lease runs out by itself.
    await releaseSource(store, lease).catch(() => {});
  }
}

/** Syncs a source now. If another process is at it, waits for that one to end or to die, and goes on from there. */
export async function syncNow(
  services: SyncServices,
  source: NamedSource,
  { onWait, ...options }: SyncOptions & { onWait?(): void },
): Promise<Changes | undefined> {
  for (let tries = 0; ; tries++) {
    const done = await underLease(services.store, { sourceId: source.id, signal: options.signal }, (lease, signal) =>
      syncSource(services, source, lease, { retry: true, ...options, signal }),
    );
    if (done) return done.result;
    if (tries === 0) onWait?.();
    await pause(WAIT_MS, options.signal);
    options.signal.throwIfAborted();
  }
}

/** Deletes the index of each source that has left every process's config. */
export async function dropUnwanted({ config, store }: SyncServices, signal: AbortSignal): Promise<void> {
  const wanted = sourcesOf(config).map(({ id }) => id);
  for (const sourceId of await unwantedSourceIds(store, wanted, UNWANTED_MS))
    await underLease(store, { sourceId, signal }, (lease) => dropSource(store, lease));
}

function keepOneInSync(services: SyncServices & { log: Log }, source: NamedSource, signal: AbortSignal): Promise<void> {
  const { store, log } = services;
  const { id: sourceId, name, refreshMs } = source;
  const due = { refreshMs, retryMs: Math.min(refreshMs, RETRY_MS) };
  let lastTrouble = '';
  const loop = { name: `sync the source ${name}`, everyMs: Math.min(refreshMs, CHECK_MS), log, signal };
  return repeat(loop, async () => {
    const done = await underLease(store, { sourceId, due, signal }, (lease, signal) =>
      syncSource(services, source, lease, { signal }),
    );
    if (!done) return;
    const changes = done.result;
    if (changes && changes.added + changes.changed + changes.removed > 0)
      log.info({ source: name, ...changes }, 'Synced a source');
    const { failure, problems } = await sourceState(store, sourceId);
    const trouble =
      failure ??
      (problems.length > 0
        ? `Documents that could not be read: ${problems.length}. See \`agate knowledge list\`.`
        : '');
    if (trouble && trouble !== lastTrouble) log.warn({ source: name }, trouble);
    lastTrouble = trouble;
  }).done;
}

/** Syncs each source whenever it is due, until the signal aborts. Of a fleet, one process does each sync. */
export async function keepInSync(services: SyncServices & { log: Log }, signal: AbortSignal): Promise<void> {
  const tidying = { name: 'delete the index of a former source', everyMs: WANT_EVERY_MS, log: services.log, signal };
  await Promise.all([
    repeat(tidying, () => dropUnwanted(services, signal)).done,
    ...sourcesOf(services.config).map((source) => keepOneInSync(services, source, signal)),
  ]);
}
