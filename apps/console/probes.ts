import { Hono } from 'hono';
import { withDeadline } from '../../libs/core/time.js';
import { ping, readBacklog } from '../../libs/store/backlog.js';
import type { Store } from '../../libs/store/store.js';
import type { Gateway } from '../gateway/gateway.js';
import type { Metrics } from './metrics.js';

const DATABASE_TIMEOUT_MS = 3000;

export interface Probed {
  store: Store;
  metrics: Metrics;
  messengers: Gateway['health'];
}

/** For machines. They need no sign-in, and so show no text and no id. */
export function probes({ store, metrics, messengers }: Probed): Hono {
  const orNothing = <T>(read: () => Promise<T>): Promise<T | undefined> =>
    withDeadline({ timeoutMs: DATABASE_TIMEOUT_MS }, read).catch(() => undefined);

  return new Hono()
    .get('/healthz', (c) => c.text('ok'))
    .get('/readyz', async (c) => {
      const database = (await orNothing(() => ping(store).then(() => 'up'))) ?? 'down';
      const states = {
        database,
        ...Object.fromEntries(Object.entries(messengers()).map(([name, { state }]) => [name, state])),
      };
      return c.json(states, Object.values(states).every((state) => state === 'up' || state === 'standby') ? 200 : 503);
    })
    .get('/metrics', async (c) =>
      c.text(await metrics.render(await orNothing(() => readBacklog(store)), messengers())),
    );
}
