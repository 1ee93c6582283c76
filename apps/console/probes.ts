import { Hono } from 'hono';
import type { StateConfig } from '../../libs/config/config.js';
import { withDeadline } from '../../libs/core/time.js';
import { readDisk, whyUnwritable } from '../../libs/health/disk.js';
import type { WakeQueue } from '../../libs/queue/queue.js';
import { isReadOnly, readBacklog } from '../../libs/store/backlog.js';
import type { Store } from '../../libs/store/store.js';
import type { Gateway } from '../gateway/gateway.js';
import type { Condition, Metrics } from './metrics.js';

const TIMEOUT_MS = 3000;

export interface Probed {
  metrics: Metrics;
  messengers: Gateway['health'];
  isWorker: boolean;
}

interface Dependencies {
  store: Store;
  queue: WakeQueue;
  config: { state: StateConfig };
}

const orNothing = <T>(read: () => Promise<T>): Promise<T | undefined> =>
  withDeadline({ timeoutMs: TIMEOUT_MS }, read).catch(() => undefined);

/** For machines. They need no sign-in, and so show no text and no id. */
export function probes({ store, queue, config }: Dependencies, { metrics, messengers, isWorker }: Probed): Hono {
  const { dataDir, databaseUrl } = config.state;
  // A gateway writes to its data folder only if the private Postgres is there.
  const needsDisk = isWorker || databaseUrl === undefined;

  async function look(): Promise<Condition> {
    const [readOnly, queueAnswers, disk] = await Promise.all([
      orNothing(() => isReadOnly(store)),
      orNothing(() => queue.ping().then(() => true)),
      orNothing(() => readDisk(dataDir)),
    ]);
    return { readOnly, isQueueUp: queueAnswers ?? false, disk };
  }

  return new Hono()
    .get('/healthz', (c) => c.text('ok'))
    .get('/readyz', async (c) => {
      const { readOnly, isQueueUp, disk } = await look();
      const isUnwritable = needsDisk && (await orNothing(() => whyUnwritable(dataDir))) !== undefined;
      const states = {
        database: readOnly === undefined ? 'down' : readOnly ? 'read-only' : 'up',
        ...(store.isDiskFull() && { database: 'full' }),
        ...Object.fromEntries(Object.entries(messengers()).map(([name, { state }]) => [name, state])),
        ...(!isQueueUp && { queue: 'down' }),
        ...(needsDisk && disk?.state === 'full' && { disk: 'full' }),
        ...(isUnwritable && { disk: 'read-only' }),
      };
      return c.json(states, Object.values(states).every((state) => state === 'up' || state === 'standby') ? 200 : 503);
    })
    .get('/metrics', async (c) => {
      const [backlog, found] = await Promise.all([orNothing(() => readBacklog(store)), look()]);
      return c.text(await metrics.render({ ...found, backlog, messengers: messengers() }));
    });
}
