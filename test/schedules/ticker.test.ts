import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { runSchedules } from '../../libs/schedules/ticker.js';
import { addSchedule } from '../../libs/store/schedules.js';
import { openStore } from '../../libs/store/store.js';
import { createDatabase, query } from '../support/postgres.js';

const scheduleOf = (id, prompt, dueAtMs) => {
  const asker = { person: { id, name: id }, address: { platform: 'slack', chat: 'D1' }, dm: true };
  const definition = { timing: { everyMs: 86_400_000 }, zone: 'UTC', prompt, asker };
  return { id, source: 'chat', definition, nextAt: new Date(dueAtMs) };
};

function redact(text) {
  if (text === 'unlucky') throw new Error('This one cannot be started.');
  return text;
}

test.for([
  ["whose owner's groups are not known", scheduleOf('U1', 'task', 0)],
  ['that cannot be started', scheduleOf('U2', 'unlucky', 0)],
])('200 schedules %s stay due, and hold up no other', async ([, stuck]) => {
  const url = await createDatabase();
  const store = openStore(url, silentLog);
  await addSchedule(store, stuck);
  await query(
    url,
    `INSERT INTO schedule (id, session_id, source, platform, owner_id, definition, next_at)
     SELECT n, n, source, platform, owner_id, definition, next_at FROM schedule, generate_series(2, 200) AS n`,
  );
  await addSchedule(store, { ...scheduleOf('U2', 'task', 1000), id: 'later' });

  const bindings = [{ platform: 'slack', chat: 'dm', users: ['U2', 'group:S1'], bots: [] }];
  const config = { schedules: {}, bindings, review: {} };
  const [wake, stop] = [vi.fn(), new AbortController()];
  const done = runSchedules({ config, store, log: silentLog, redact, queue: { wake } }, stop.signal);
  onTestFinished(async () => {
    stop.abort();
    await done;
    await store.close();
  });

  await vi.waitUntil(() => wake.mock.calls.length > 0, { timeout: 30_000 });
  expect(await query(url, 'SELECT id FROM schedule WHERE next_at > now()')).toEqual([{ id: 'later' }]);
});
