import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { recordSighting, tellDesks } from '../../libs/health/record.js';
import { readOutages } from '../../libs/store/outages.js';
import { HANG_MS, pauseModel } from '../../libs/store/pauses.js';
import { openStore } from '../../libs/store/store.js';
import { createDatabase, query } from '../support/postgres.js';
import { CONFIG } from './outages.js';

const MODEL = { component: 'model', name: 'anthropic/main' };
const DESK = { chat: { platform: 'telegram', chat: '1' } };
const UP = [{ platform: 'telegram', state: 'up' }];

async function setUp(config = { review: { desk: DESK } }) {
  const url = await createDatabase();
  const store = openStore(url, silentLog);
  onTestFinished(store.close);
  const startedAt = Date.now();
  return {
    url,
    store,
    see: async (sighting, seconds = 0) =>
      recordSighting(store, await readOutages(store), sighting, new Date(startedAt + seconds * 1000)),
    open: async () => (await readOutages(store)).outages.filter(({ endedAt }) => !endedAt),
    tell: async (links = UP) => tellDesks(store, { ...CONFIG, ...config }, await readOutages(store), links),
    told: async () => (await query(url, 'SELECT content FROM outbox ORDER BY id')).map(({ content }) => content),
  };
}

const together = (task) => Promise.all(Array.from({ length: 4 }, () => task()));

test('processes that see the same thing at once make one outage, and tell of it and of its end once', async () => {
  const { see, open, tell, told } = await setUp();
  await together(() => see({ ...MODEL, cause: 'key' }));
  expect(await open()).toHaveLength(1);
  await together(tell);
  await together(() => see(MODEL, 1));
  await together(tell);
  expect(await told()).toEqual([expect.stringContaining('key was refused'), expect.stringContaining('is back')]);
});

test('a success from before the latest failure ends nothing', async () => {
  const { see, open } = await setUp();
  await see({ ...MODEL, cause: 'unavailable' }, 2);
  await see(MODEL, 1);
  expect(await open()).toHaveLength(1);
});

test.for([
  ['has hung lasts as long as its outage', HANG_MS, [{ holds: true }], []],
  ['failed at once takes no notice of its outage', 0, [{ holds: false }], [{ holds: false }]],
])('the pause of a model that %s', async ([, tookMs, during, after]) => {
  const { url, store, see } = await setUp();
  const pauses = () => query(url, 'SELECT until > now() AS holds FROM model_pause');
  await pauseModel(store, MODEL.name, { failures: 1, retryAfterMs: 0, tookMs });
  await query(url, "UPDATE model_pause SET until = now() - interval '1 second'");
  await see({ ...MODEL, cause: 'unavailable' });
  expect(await pauses()).toEqual(during);
  await see(MODEL, 1);
  expect(await pauses()).toEqual(after);
});

test('an MCP server is back only when no worker has seen it fail for a while', async () => {
  const { see, open } = await setUp();
  const server = { component: 'mcp', name: 'tracker' };
  await see({ ...server, cause: 'disconnected' });
  await see(server, 2);
  expect(await open()).toHaveLength(1);
  await see(server, 5);
  expect(await open()).toEqual([]);
});

test('nothing is queued for a desk that cannot be reached, and what is still true is told afterwards', async () => {
  const { see, tell, told } = await setUp();
  const messenger = { component: 'messenger', name: 'telegram' };
  await see({ ...MODEL, cause: 'key' });
  await tell([{ platform: 'telegram', state: 'no gateway' }]);
  for (const seconds of [1, 61]) await see({ ...messenger, cause: 'disconnected' }, seconds);
  await tell();
  expect(await told()).toEqual([]);
  await see(messenger, 62);
  await tell();
  expect(await told()).toEqual([expect.stringContaining('key was'), expect.stringContaining('Telegram is back')]);
});

test("with no desk for the installation, each of the bindings' desks is told once", async () => {
  const other = { chat: { platform: 'telegram', chat: '2' } };
  const { see, tell, told } = await setUp({ review: {}, bindings: [DESK, DESK, other].map((review) => ({ review })) });
  await see({ ...MODEL, cause: 'key' });
  await tell();
  expect(await told()).toHaveLength(2);
});

test('an outage that ended over an hour ago is deleted when another begins', async () => {
  const { see, url } = await setUp();
  await see({ ...MODEL, cause: 'slow' }, -4000);
  await see(MODEL, -3900);
  await see({ ...MODEL, cause: 'key' });
  expect(await query(url, 'SELECT cause FROM outage')).toEqual([{ cause: 'key' }]);
});
