import pg from 'pg';
import type { Log } from '../core/log.js';
import { repeat } from '../core/loops.js';
import type { Store } from './store.js';

/** Raised by triggers when a transaction commits. `outbox` carries a platform, and `interrupt` a session id. */
export type Topic = 'outbox' | 'interrupt';

export interface Signals {
  /** Returns the function that ends the subscription. A signal can be missed, so nothing may depend on one. */
  on(topic: Topic, key: string, listener: () => void): () => void;
  closed: Promise<void>;
}

const CHECK_EVERY_MS = 1000;
const TIMEOUT_MS = 10_000;

export function listenForSignals(store: Store, log: Log, signal: AbortSignal): Signals {
  const listeners = new Map<string, Set<() => void>>();
  let client: pg.Client | undefined;

  async function connect(): Promise<void> {
    if (client) return;
    const fresh = new pg.Client({
      connectionString: store.url,
      keepAlive: true,
      keepAliveInitialDelayMillis: TIMEOUT_MS,
      connectionTimeoutMillis: TIMEOUT_MS,
    });
    fresh.on('notification', ({ channel, payload }) => {
      for (const listener of listeners.get(`${channel} ${payload}`) ?? []) listener();
    });
    fresh.on('error', () => void fresh.end());
    fresh.on('end', () => {
      if (client === fresh) client = undefined;
    });
    await fresh.connect();
    await fresh.query('LISTEN agate_outbox; LISTEN agate_interrupt');
    client = fresh;
  }

  const keeper = repeat({ name: 'listen for database signals', everyMs: CHECK_EVERY_MS, log, signal }, connect);

  return {
    on(topic, key, listener) {
      const name = `agate_${topic} ${key}`;
      const set = listeners.get(name) ?? new Set();
      listeners.set(name, set.add(listener));
      return () => {
        if (set.delete(listener) && set.size === 0) listeners.delete(name);
      };
    },
    closed: keeper.done.then(() => client?.end()),
  };
}
