import { expect, onTestFinished, test } from 'vitest';
import { ORIGIN } from '../../libs/agent/chain.js';
import { createLog, silentLog } from '../../libs/core/log.js';
import { unindexedTurns } from '../../libs/store/exchanges.js';
import { claimGateway } from '../../libs/store/gateways.js';
import { storeArrival, unreadyRows, waitingMessages } from '../../libs/store/inbox.js';
import { migrate } from '../../libs/store/migrate.js';
import { claimParts, queueParts } from '../../libs/store/outbox.js';
import { busyMessages } from '../../libs/store/progress.js';
import { findReceipts } from '../../libs/store/receipts.js';
import { addSchedule, dueSchedules, listSchedules } from '../../libs/store/schedules.js';
import { parseInboxBody } from '../../libs/store/schemas/inbox.js';
import { parseExchange, parseMemory } from '../../libs/store/schemas/memory.js';
import { parseAddress, parseContent } from '../../libs/store/schemas/outbox.js';
import { parseCall } from '../../libs/store/schemas/receipts.js';
import { parseReviewItem } from '../../libs/store/schemas/reviews.js';
import { parseDefinition } from '../../libs/store/schemas/schedules.js';
import { parseEvent } from '../../libs/store/schemas/timeline.js';
import { parseOutcome, parseRequest } from '../../libs/store/schemas/turns.js';
import { claimSession } from '../../libs/store/sessions.js';
import { openStore } from '../../libs/store/store.js';
import { createDatabase, createEmptyDatabase, query } from '../support/postgres.js';
import { loadDatabase } from '../upgrade/fixture.js';

const address = { platform: 'telegram', chat: '1' };
const asker = { person: { id: '1', name: 'A' }, address, dm: true };

async function open() {
  const url = await createDatabase();
  const logged = [];
  const store = openStore(url, createLog('error', String, { write: (line) => logged.push(JSON.parse(line)) }));
  onTestFinished(store.close);
  return { store, logged, sql: (text) => query(url, text) };
}

async function arrive(store, text, more = {}) {
  const body = { asker, sentAt: new Date().toISOString(), text, trigger: { kind: 'chat' }, ...more };
  const arrival = { sessionId: 's', source: 'bot', messageId: text, kind: 'message', body };
  await storeArrival(store, arrival, { messagesPerMinute: 10, backlog: 10 });
}

test('all the JSON that format 1 stored is read back byte for byte', async () => {
  const url = await createEmptyDatabase();
  await loadDatabase(url, '/data');
  await migrate(url, silentLog);
  const valuesOf = async (name) => {
    const [table, column] = name.split('.');
    const rows = await query(url, `SELECT ${column} AS text FROM ${table} WHERE ${column} IS NOT NULL`);
    expect(rows.length, name).toBeGreaterThan(0);
    return rows.map(({ text }) => text);
  };
  const parsers = {
    'outbox.address': parseAddress,
    'outbox.content': parseContent,
    'receipt.call': parseCall,
    'review.item': parseReviewItem,
    'schedule.definition': parseDefinition,
    'timeline.event': parseEvent,
    'turn.request': parseRequest,
    'turn.result': parseOutcome,
    'memory.body': parseMemory,
    'exchange.body': parseExchange,
  };
  for (const [name, parse] of Object.entries(parsers)) {
    for (const text of await valuesOf(name)) expect(JSON.stringify(parse(text))).toBe(text);
  }
  const triggers = (await valuesOf('inbox.body')).map((text) => parseInboxBody(text).trigger.kind);
  expect(triggers).toEqual(expect.arrayContaining(['chat', 'delegation']));
});

test('unknown keys and the order of keys survive', () => {
  const text = '{"later":1,"args":{"z":1,"__proto__":{"a":2},"a":[]},"tool":"t","operationId":"o"}';
  expect(JSON.stringify(parseCall(text))).toBe(text);
});

test('an error names the column and the field, and quotes nothing that is stored', () => {
  expect(() => parseMemory('{"text":"private')).toThrow(/^A value of memory.body in the database is not JSON.$/);
  expect(() => parseMemory('{"text":["private"],"from":""}')).toThrow(/^(?!.*private).*memory.body.* at text\./);
});

test('an unreadable part fails alone, and the parts behind it go on', async () => {
  const { store, logged, sql } = await open();
  const content = { kind: 'text', name: 'a', text: 'a' };
  await queueParts(store, [
    { key: 'bad', address, content: { kind: 'message' } },
    { key: 'behind', address, content },
    { key: 'beside', address: { ...address, chat: '2' }, content },
  ]);
  const lease = await claimGateway(store, 'telegram', 60_000);
  expect(await claimParts(store, lease, [], 10)).toMatchObject([{ key: 'beside' }]);
  expect(await claimParts(store, lease, ['telegram:2'], 10)).toMatchObject([{ key: 'behind' }]);
  expect(await sql("SELECT key FROM outbox WHERE state = 'failed'")).toEqual([{ key: 'bad' }]);
  expect(logged).toMatchObject([{ row: { key: 'bad' } }]);
});

test('an unreadable schedule is paused, and the others are due and listed', async () => {
  const { store, sql } = await open();
  const definition = { timing: { everyMs: 60_000 }, zone: 'UTC', prompt: 'p', asker };
  for (const id of ['bad', 'good']) await addSchedule(store, { id, source: 'cli', definition, nextAt: new Date(0) });
  await sql("UPDATE schedule SET definition = '{' WHERE id = 'bad'");
  expect(await dueSchedules(store, 3, 10)).toMatchObject([{ id: 'good' }]);
  expect(await listSchedules(store)).toMatchObject([{ id: 'good' }]);
  expect(await sql('SELECT id FROM schedule WHERE paused')).toEqual([{ id: 'bad' }]);
});

test('an unreadable message holds up no other message of its session', async () => {
  const { store, sql } = await open();
  const toFetch = { files: [], history: true, album: false };
  await arrive(store, 'bad');
  await arrive(store, 'bad and unready', { toFetch });
  await arrive(store, 'good', { toFetch });
  await sql("UPDATE inbox SET body = '{}' WHERE seq < 3");

  expect(await unreadyRows(store, 's', 10)).toMatchObject([{ seq: 3 }]);
  expect(await busyMessages(store, 'telegram')).toMatchObject([{ seq: 3 }]);
  expect(await sql('SELECT seq FROM inbox WHERE busy OR NOT ready')).toEqual([{ seq: 3 }]);
  expect(await waitingMessages(store, 's')).toMatchObject([{ text: 'good' }]);
  expect((await claimSession(store, 's', { ttlMs: 8000 }, ORIGIN)).snapshot.inbox).toMatchObject([{ seq: 3 }]);
});

test('the indexer gets past an unreadable turn', async () => {
  const { store, sql } = await open();
  await arrive(store, 'hello');
  await sql(`
    INSERT INTO turn (id, session_id, trigger, principal, agent, started_at, ended_at, state, outcome, platform, chat, dm,
      author_id, author_name, request, title, words)
    SELECT id, 's', 'chat', '', '', now(), to_timestamp(ended), 'ended', 'answered', 'telegram', '1', true, '1', '', request, '', ''
    FROM (VALUES ('bad', 1, '{'), ('good', 2, '"hello"')) AS given (id, ended, request)`);
  expect(await unindexedTurns(store, 1)).toEqual([]);
  expect(await unindexedTurns(store, 1)).toMatchObject([{ id: 'good' }]);
});

test('an unreadable receipt is an error, so that its effect is never run again', async () => {
  const { store, sql } = await open();
  await arrive(store, 'hello');
  await sql("INSERT INTO receipt (operation_id, session_id, call, state) VALUES ('o', 's', '{}', 'committed')");
  await expect(findReceipts(store, ['o'])).rejects.toThrow('receipt.call');
});
