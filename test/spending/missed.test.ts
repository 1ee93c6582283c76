import { expect, vi } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { claimSession, renewSession } from '../../libs/store/sessions.js';
import { dropDeadReservations, readBalances, reserve, settle } from '../../libs/store/spend.js';
import { openStore } from '../../libs/store/store.js';
import { startModel } from '../fakes/model/server.js';
import { gate, test, verdict } from '../support/bot.js';
import { createDatabase, query } from '../support/postgres.js';

const priced = { price: { input: 10, output: 50 }, maxOutputTokens: 1000 };
const modelInfo = { 'anthropic/main': priced, 'anthropic/judge': priced };
const usd = (amount) => ({ usd: amount, tokens: 0 });
const total = (calls) => calls.reduce((sum, call) => sum + call.usd, 0);

async function leased(onTestFinished) {
  const url = await createDatabase();
  const store = openStore(url, silentLog);
  onTestFinished(() => store.close());
  await query(url, `INSERT INTO session (id, platform, chat, due_at) VALUES ('s', 'telegram', '1', now())`);
  const claim = () => claimSession(store, 's', { ttlMs: 600_000 }, { seq: 0, hash: '' });
  return { store, claim, lease: (await claim()).lease };
}

test('a call whose lease ends is charged once, even if it is settled after all', async ({ onTestFinished }) => {
  const { store, lease } = await leased(onTestFinished);
  const balance = async () => (await readBalances(store, ['all']))[0];
  const [cut, done] = ['cut', 'done'].map((id) => ({ id, keys: ['all'], owed: usd(1) }));
  for (const hold of [cut, done]) await reserve(store, lease, hold, () => ({ amount: usd(8) }));
  await settle(store, done, { cost: usd(2), kept: usd(4) }, []);
  expect(await balance()).toMatchObject({ spent: usd(2), reserved: usd(12) });

  await renewSession(store, lease, 0);
  expect(await balance()).toMatchObject({ spent: usd(3), reserved: usd(0) });
  await Promise.all([dropDeadReservations(store), dropDeadReservations(store)]);
  expect(await balance()).toMatchObject({ spent: usd(3), reserved: usd(0) });
  await settle(store, cut, { cost: usd(5), kept: usd(0) }, []);
  expect(await balance()).toMatchObject({ spent: usd(7), reserved: usd(0) });
});

test('a call that is settled only after the next has been reserved is charged once', async ({ onTestFinished }) => {
  const { store, lease } = await leased(onTestFinished);
  const late = { id: 'late', keys: ['all'], owed: usd(1) };
  await reserve(store, lease, late, () => ({ amount: usd(8) }));
  await reserve(store, lease, { ...late, id: 'next', replaces: 'late' }, () => ({ amount: usd(4) }));
  await settle(store, late, { cost: usd(2), kept: usd(3) }, []);
  expect(await readBalances(store, ['all'])).toMatchObject([{ spent: usd(2), reserved: usd(4) }]);
});

test('a note of unsaved calls that a checkpoint has overtaken is dropped', async ({ onTestFinished }) => {
  const { store, lease, claim } = await leased(onTestFinished);
  const counts = { inputTokens: 1, cachedTokens: 0, outputTokens: 1, ms: 1 };
  const calls = (turnId) => [{ turnId, event: { type: 'model_call', role: 'main', model: 'm', ...counts } }];
  await renewSession(store, lease, 600_000, { unsaved: { head: 0, calls: calls('current') } });
  await renewSession(store, lease, 0, { unsaved: { head: -1, calls: calls('overtaken') } });
  expect((await claim()).lostCalls).toEqual(calls('current'));
});

test.concurrent.for([
  ['no budget', []],
  ['a budget', [{ per: 'user', period: 'day', usd: 5 }]],
])('with %s, the calls that a crash loses are in the cost of their turn', async ([, budgets], { startBot, expect }) => {
  const s = await startBot('telegram', {
    process: true,
    judge: (_, n) => (n === 1 ? { ...verdict(), fault: 'stall' } : verdict()),
    config: { modelInfo, budgets },
  });
  const place = s.open('hello');
  await s.until(async () => (await s.sql(`SELECT FROM session WHERE unsaved_calls LIKE '%"judge"%'`)).length > 0);
  await s.restart('kill');
  await s.sees(place, 'answer2');
  await s.settled();

  const calls = await s.events('model_call');
  expect(calls.map(({ role, cutOff }) => (cutOff ? `${role} cut off` : role))).toEqual([
    'main',
    'judge cut off',
    'main',
    'judge',
  ]);
  expect((await s.events())[0].type).toBe('turn_started');
  expect((await s.sql('SELECT usd FROM turn'))[0].usd).toBeCloseTo(total(calls), 9);
  expect(await s.sql('SELECT FROM session WHERE unsaved_calls IS NOT NULL')).toEqual([]);
  const booked = await s.sql('SELECT usd + (SELECT coalesce(sum(owed_usd), 0) FROM reservation) AS usd FROM spend');
  expect(total(booked)).toBeCloseTo(budgets.length * total(calls), 9);
});

async function withEars(startBot, onTestFinished, usd, main?) {
  const transcribe = vi.fn(() => ({ text: 'book a table', usage: { type: 'duration', seconds: 60 } }));
  const ears = await startModel({ transcribe });
  onTestFinished(ears.close);
  const s = await startBot('telegram', {
    main,
    env: { OPENAI_API_KEY: 'sk-test-ears', OPENAI_BASE_URL: `${ears.url}/v1` },
    config: {
      models: { main: 'anthropic/main', judge: 'anthropic/judge', transcribe: 'openai/ears' },
      modelInfo: { ...modelInfo, 'openai/ears': { price: { input: 6, output: 0 } } },
      bindings: [{ chat: 'telegram:dm', users: '*' }],
      budgets: [{ per: 'installation', period: 'day', usd }],
    },
  });
  const voice = s.server.keepFile(Buffer.from('OggS\0spoken'));
  return { s, transcribe, speak: () => s.server.pushMessage({ userId: s.people.asker, fields: { voice } }).chat.id };
}

test("a transcription is in its turn's cost and in the budget", async ({ startBot, onTestFinished }) => {
  const { s, speak } = await withEars(startBot, onTestFinished, 5);
  await s.sees(speak(), 'answer1');
  const [started, first] = await s.events();
  expect([started, first]).toMatchObject([{ type: 'turn_started' }, { role: 'transcription', usd: 0.006 }]);
  const cost = total(await s.events('model_call'));
  for (const table of ['turn', 'spend']) expect(total(await s.sql(`SELECT usd FROM ${table}`))).toBeCloseTo(cost, 9);
});

test('a spent budget refuses a transcription', async ({ startBot, onTestFinished }) => {
  const { s, speak, transcribe } = await withEars(startBot, onTestFinished, 0.001);
  await s.sees(speak(), 'spending limit');
  expect(transcribe).not.toHaveBeenCalled();
});

test('a transcription is parked while others hold the budget', async ({ startBot, onTestFinished }) => {
  const slow = gate();
  const { s, speak, transcribe } = await withEars(startBot, onTestFinished, 5, () => slow.after({ text: 'answer' }));
  s.open('first', 1);
  await s.until(() => s.asked('main').length === 1);
  await s.sql('UPDATE reservation SET usd = 5');
  const place = speak();
  await s.until(async () => (await s.sql(`SELECT FROM turn WHERE waiting_for = 'budget'`)).length === 1);
  expect(transcribe).not.toHaveBeenCalled();
  slow.open();
  await s.sees(place, 'answer');
  expect(transcribe).toHaveBeenCalledOnce();
});
