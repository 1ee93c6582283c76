import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { exchangeLink, readToken, saveToken } from '../../libs/store/console/access.js';
import { erasePersonalRest, hasRowsOf } from '../../libs/store/personal.js';
import { findReview, recordDecision } from '../../libs/store/reviews.js';
import { addSchedule, addScheduleWithin, dueSchedules, storeOccurrence } from '../../libs/store/schedules.js';
import { openStore } from '../../libs/store/store.js';
import { createDatabase, query } from '../support/postgres.js';

const address = { platform: 'telegram', chat: '1' };
const asker = { person: { id: '1', name: 'A' }, address, dm: true };
const part = (key) => ({ key, address, content: { kind: 'text', name: 'a', text: 'a' } });
const schedule = (id) => ({
  id,
  source: 'chat',
  definition: { timing: { everyMs: 60_000 }, zone: 'UTC', prompt: 'p', asker },
  nextAt: new Date(0),
});

async function open() {
  const url = await createDatabase();
  const store = openStore(url, silentLog);
  onTestFinished(store.close);
  return { store, sql: (text, values) => query(url, text, values) };
}

/** Makes twelve attempts at once, and gives the names of those that succeeded. */
async function race(attempt) {
  const names = [...'abcdefghijkl'];
  const results = await Promise.all(names.map(attempt));
  return names.filter((_name, index) => results[index]);
}

test('of many decisions at once, one is recorded, with its card, its receipt and its event', async () => {
  const { store, sql } = await open();
  const subject = { kind: 'effect', operationId: 'o', tool: 't', args: {} };
  await sql("INSERT INTO session (id, platform, chat) VALUES ('s', 'telegram', '1')");
  await sql("INSERT INTO receipt (operation_id, session_id, call, state) VALUES ('o', 's', '{}', 'prepared')");
  await sql("INSERT INTO review (id, session_id, turn_id, item) VALUES ('r', 's', 't', $1)", [
    { asker, request: '', subject, personal: false },
  ]);
  const review = await findReview(store, 'r');

  const winners = await race((id) =>
    recordDecision(store, review, { action: 'happened', by: { id, name: id } }, [part(id)]),
  );

  expect(winners).toEqual([(await findReview(store, 'r')).decision.by.id]);
  expect(await sql('SELECT key FROM outbox')).toEqual([{ key: winners[0] }]);
  expect(await sql('SELECT state FROM receipt')).toEqual([{ state: 'happened' }]);
  expect(await sql('SELECT type FROM timeline')).toEqual([{ type: 'decision' }]);
  expect(await sql('SELECT events FROM session WHERE due_at IS NOT NULL')).toEqual([{ events: 1 }]);
});

test('schedules that are added at once keep to the limit', async () => {
  const { store, sql } = await open();
  const winners = await race((id) => addScheduleWithin(store, 3, schedule(id), [part(id)]));
  expect(winners).toHaveLength(3);
  expect(await sql('SELECT key FROM outbox ORDER BY key')).toEqual(winners.map((key) => ({ key })));
});

test('an occurrence is stored once, however many tickers try', async () => {
  const { store, sql } = await open();
  await addSchedule(store, schedule('x'));
  const [due] = await dueSchedules(store, 3, 1);
  const body = { asker, sentAt: '', text: 'p', trigger: { kind: 'schedule', preface: '' } };
  expect(await race(() => storeOccurrence(store, due, body, null))).toHaveLength(1);
  expect(await sql('SELECT seq, events FROM inbox, session')).toEqual([{ seq: 1, events: 1 }]);
});

test('a sign-in link is taken once', async () => {
  const { store } = await open();
  await saveToken(store, { hash: 'h', kind: 'link', viewer: { id: '1', name: 'A', via: 'cli' }, ttlMs: 60_000 });
  const winners = await race(async (hash) => {
    await exchangeLink(store, 'h', { hash, ttlMs: 60_000 });
    return readToken(store, 'cookie', hash);
  });
  expect(winners).toHaveLength(1);
});

test.each(['a_c', 'a%', 'a\\bc'])("erasing the spend of %s leaves other people's", async (id) => {
  const { store, sql } = await open();
  const keys = ['user local:abc 2026-01', `user local:${id} 2026-01`];
  await sql('INSERT INTO spend SELECT unnest($1::text[]), 1, 1', [keys]);
  expect(await hasRowsOf(store, { platform: 'local', id })).toBe(true);
  await erasePersonalRest(store, { platform: 'local', id });
  expect(await sql('SELECT budget_key FROM spend')).toEqual([{ budget_key: keys[0] }]);
});
