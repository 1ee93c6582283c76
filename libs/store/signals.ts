import { randomInt } from 'node:crypto';
import type pg from 'pg';
import type { Log } from '../core/log.js';
import { repeat } from '../core/loops.js';
import { connect } from './connection/connect.js';
import { HOLDER_LOCKS } from './holders.js';
import type { Store } from './store.js';

/** Raised when a transaction commits. `outbox` carries a platform, `interrupt` a session id, and the others nothing. */
export type Topic = 'outbox' | 'interrupt' | 'alarm' | 'reload';

export interface Signals {
  /** Returns the function that ends the subscription. A signal can be missed, so nothing may depend on one. */
  on(topic: Topic, key: string, listener: () => void): () => void;
  /** The advisory lock that shows this process to be alive. It has none while it is not connected. */
  holder(): number | undefined;
  closed: Promise<void>;
}

const CHECK_EVERY_MS = 1000;
const TIMEOUT_MS = 10_000;

export function listenForSignals(store: Store, log: Log, signal: AbortSignal): Signals {
  const listeners = new Map<string, Set<() => void>>();
  const holder = randomInt(2 ** 31);
  let client: pg.Client | undefined;

  async function keepConnected(): Promise<void> {
    // A connection that has been cut can look open for a long time, unless it is used.
    if (client) return void (await client.query('').catch(() => client?.end()));
    const fresh = await connect(store.url, { query_timeout: TIMEOUT_MS });
    fresh.on('notification', ({ channel, payload }) => {
      for (const listener of listeners.get(`${channel} ${payload}`) ?? []) listener();
    });
    fresh.on('error', () => void fresh.end());
    fresh.on('end', () => {
      if (client !== fresh) return;
      client = undefined;
      keeper.poke();
    });
    // The lock is shared, since an earlier connection of this process may linger on the server.
    await fresh.query(`
      LISTEN agate_outbox; LISTEN agate_interrupt; LISTEN agate_alarm; LISTEN agate_reload;
      SELECT pg_advisory_lock_shared(${HOLDER_LOCKS}, ${holder})`);
    client = fresh;
  }

  const keeper = repeat({ name: 'listen for database signals', everyMs: CHECK_EVERY_MS, log, signal }, keepConnected);

  return {
    on(topic, key, listener) {
      const name = `agate_${topic} ${key}`;
      const set = listeners.get(name) ?? new Set();
      listeners.set(name, set.add(listener));
      return () => {
        if (set.delete(listener) && set.size === 0) listeners.delete(name);
      };
    },
    holder: () => client && holder,
    closed: keeper.done.then(() => client?.end()),
  };
}
