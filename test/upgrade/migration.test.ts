import { expect, test } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { migrate } from '../../libs/store/migrate.js';
import { createEmptyDatabase, query } from '../support/postgres.js';
import { loadDatabase } from './fixture.js';
import { TOPICS } from './installation.js';

/** Migrates the fixture after a `change` to it. Gives a function that reads the last turn in a topic. */
async function migrated(change?) {
  const url = await createEmptyDatabase();
  await loadDatabase(url, '/data');
  if (change) await query(url, change);
  await migrate(url, silentLog);
  const LAST_TURN = "SELECT * FROM turn WHERE thread = $1 AND trigger = 'chat' ORDER BY started_at DESC LIMIT 1";
  return async (topic) => (await query(url, LAST_TURN, [TOPICS[topic].threadId]))[0];
}

test('each old turn gets a row that says how far it had got', async () => {
  const lastTurnIn = await migrated();
  const expected = {
    shared: { state: 'ended', outcome: 'answered', delivery: 'sent', indexed: true, principal: 'telegram:100001' },
    unsent: { state: 'ended', outcome: 'answered', delivery: 'pending', indexed: false, personal: false },
    approved: { state: 'held', waiting_for: 'release', outcome: 'held', was_held: true },
    refund: { state: 'waiting', waiting_for: 'approval' },
    doubted: { state: 'waiting', waiting_for: 'settlement' },
    delegated: { state: 'waiting', waiting_for: 'children', review_id: null },
    cutOff: { state: 'running', waiting_for: null, ended_at: null },
  };
  for (const [topic, turn] of Object.entries(expected)) expect(await lastTurnIn(topic), topic).toMatchObject(turn);
});

test('a turn that was dropped with no outcome, as with a damaged history, is not left open', async () => {
  const lastTurnIn = await migrated(`UPDATE session SET due_at = NULL WHERE thread = '${TOPICS.cutOff.threadId}'`);
  expect(await lastTurnIn('cutOff')).toMatchObject({ state: 'ended', outcome: null });
});

test('text that Postgres cannot read as JSON, or that looks like an event, comes through whole', async () => {
  const text = 'a\0b\ud800 ","request":"x"},"spent":{"usd":1}} \\';
  const escaped = JSON.stringify(text).slice(1, -1);
  const lastTurnIn = await migrated(`
    ALTER TABLE timeline DISABLE TRIGGER append_only;
    UPDATE timeline SET event = replace(replace(event, '#unsent zebra', $$${escaped}$$), 'answer-unsent', $$${escaped}$$);
    ALTER TABLE timeline ENABLE TRIGGER append_only`);
  const { request, result } = await lastTurnIn('unsent');
  expect([JSON.parse(request), JSON.parse(result).text]).toEqual([text, text]);
});
