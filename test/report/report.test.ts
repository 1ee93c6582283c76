import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { reportText } from '../../apps/cli/views/report.js';
import { silentLog } from '../../libs/core/log.js';
import { keepAnswer } from '../../libs/knowledge/verified.js';
import { periodOf } from '../../libs/report/period.js';
import { makeReport } from '../../libs/report/report.js';
import { sql } from '../../libs/store/sql.js';
import { openStore } from '../../libs/store/store.js';
import { upsertTurns } from '../../libs/store/turns.js';
import { createDatabase } from '../support/postgres.js';

const bindings = ['C1', 'dm'].map((chat) => ({ platform: 'slack', chat, users: '*', bots: [] }));
/** Its clocks go back on Sunday, 1 November 2026. */
const config = { bindings, timezone: 'America/New_York' };
const PERIOD = { since: '2026-10-31', until: '2026-11-02' };
const LEAVE = 'handbook time off/leave.md';

/** `cited` is set for a turn that has searched, and `waitS` is the time from its message to its end. */
const TURNS = [
  { at: '2026-10-31T03:59:59.999Z', request: 'too early', cited: [] },
  { at: '2026-11-03T05:00:00Z', request: 'too late', cited: [] },
  { at: '2026-10-31T04:00:00Z', cited: [LEAVE, 'verified answers v1'], waitS: 2, votes: [true, true, false] },
  { at: '2026-11-02T04:59:59.999Z', cited: [LEAVE, 'verified answers gone'], waitS: 4, agent: 'sales' },
  { request: 'Is there parking?', cited: [], waitS: 600, wasHeld: true },
  { request: 'is there PARKING', cited: [LEAVE], kind: 'silent', unasked: true, at: '2026-11-02T13:00:00Z' },
  { request: 'lunch, anyone?', by: 'U2', kind: 'silent', unasked: true },
  { request: 'Can I bring a dog?\x1b[2J', cited: ['handbook pets.md'], waitS: 6, callsAskHuman: true },
  { trigger: 'handover', waitS: 3600 },
  { trigger: 'handover', kind: 'handed_over', state: 'held' },
  { request: 'My salary?', cited: [], kind: 'declined', personal: true },
  { request: 'A private matter', cited: [], kind: 'rejected', chat: 'D1', dm: true, at: '2026-11-02T11:00:00Z' },
  { request: 'provider down', by: 'U2', cited: [], kind: 'stopped' },
  { request: 'still running', cited: [], kind: null, state: 'running' },
  { cited: [LEAVE], kind: 'held', state: 'held' },
  { cited: [LEAVE], kind: 'shadowed', chat: 'C9', formerChat: 'C1' },
  { delivery: 'failed', chat: 'C2' },
  { trigger: 'schedule', kind: 'stopped' },
  { trigger: 'delegation' },
];

let store;
async function addTurn(given, id) {
  const { at = '2026-11-02T12:00:00Z', kind = 'answered', chat = 'C1', dm = false, formerChat, ...rest } = given;
  const { cited, waitS = 0, votes = [], wasHeld, callsAskHuman, by = 'U1', ...fields } = rest;
  const { prisma } = store;
  const [sessionId, turnId, startedAt] = [id, id, new Date(at)];
  await prisma.session.create({ data: { id, platform: 'slack', chat } });
  const asker = { person: { id: by, name: 'Asker' }, address: { platform: 'slack', chat }, dm, formerChat };
  const usual = { trigger: 'chat', principal: '', agent: 'default', request: 'Leave?', state: 'ended', lastSeq: 1 };
  const outcome = kind ? { kind, text: '' } : undefined;
  const turn = { ...usual, id, asker, outcome, spent: { usd: 0.01, tokens: 0 }, personal: false, unasked: false };
  await prisma.$executeRaw(upsertTurns(id, [{ ...turn, ...fields }], sql`SELECT`));
  await prisma.turn.update({ where: { id }, data: { startedAt, endedAt: startedAt, wasHeld } });
  const row = { sessionId, platform: 'slack', source: '', chat, authorId: 'U1', kind: 'message', body: '' };
  const arrival = { ...row, ready: true, busy: false, receivedAt: new Date(startedAt.getTime() - waitS * 1000) };
  await prisma.inbox.create({ data: { ...arrival, seq: 1, messageId: `m${id}` } });
  if (callsAskHuman) await prisma.inbox.create({ data: { ...arrival, seq: 2, messageId: id, trigger: 'handover' } });
  if (cited) await prisma.lookup.create({ data: { turnId, sessionId, cited } });
  const data = votes.map((helpful, voter) => ({ voter: String(voter), helpful }));
  await prisma.ballot.create({ data: { turnId, sessionId, answer: '', votes: { createMany: { data } } } });
}

beforeAll(async () => {
  store = openStore(await createDatabase(), silentLog);
  for (const [at, turn] of TURNS.entries()) await addTurn(turn, String(at));
  const by = { id: 'cli:me', name: 'me' };
  await keepAnswer(store, { id: 'v1', agent: 'default', question: 'How much leave?', answer: '30 days', by });
});
afterAll(() => store.close());

const report = (request = {}, scope = 'all') => makeReport({ store, config }, scope, { ...PERIOD, ...request });

test('each question has one ending, and a handover is counted apart', async () => {
  expect((await report()).total).toEqual({
    asked: 14,
    unasked: 2,
    answered: 4,
    undelivered: 1,
    silent: 2,
    declined: 1,
    shadowed: 1,
    rejected: 1,
    stopped: 2,
    open: 2,
    held: 2,
    handedOver: 2,
    answeredByPerson: 1,
    foundNothing: 5,
    votesUp: 2,
    votesDown: 1,
    medianWaitMs: 5000,
    p95WaitMs: 510_900,
    medianPersonWaitMs: 3_600_000,
    usd: 0.16,
    tokens: 0,
  });
});

test('turns are counted by binding, and by the days and weeks of the time zone', async () => {
  const asked = (rows) => rows.map((row) => `${row.binding ?? row.since}: ${row.asked}`);
  const { bindings, periods } = await report();
  expect(asked(bindings)).toEqual(['slack:C1: 11', 'no binding: 1', 'schedule: 1', 'slack:dm: 1']);
  expect(asked(periods)).toEqual(['2026-10-31: 1', '2026-11-01: 1', '2026-11-02: 12']);
  expect(asked((await report({ by: 'week' })).periods)).toEqual(['2026-10-31: 2', '2026-11-02: 12']);
  expect(asked((await report({ agent: 'sales' })).periods)).toEqual([
    '2026-10-31: 0',
    '2026-11-01: 1',
    '2026-11-02: 0',
  ]);
  expect(await report({ binding: 'slack:dm' })).toMatchObject({ total: { asked: 1 }, mostCited: [] });
});

test('the bindings of one chat are counted apart, within the entry of that chat', async () => {
  const [channel, dm] = bindings;
  const shared = { ...config, bindings: [{ ...channel, users: ['U2'] }, dm, channel] };
  const reportOn = (binding?) => makeReport({ store, config: shared }, 'all', { ...PERIOD, binding });
  const whole = await reportOn();
  const parts = [
    { binding: 'slack:C1#1', asked: 2 },
    { binding: 'slack:C1#2', asked: 9 },
  ];
  expect(whole.bindings[0].parts).toMatchObject(parts);
  const chats = whole.bindings.map((chat) => ({ ...chat, parts: undefined }));
  expect({ ...whole, bindings: chats }).toEqual(await report());
  expect(reportText(whole)).toMatch(/^slack:C1#1 +2 .*\nslack:C1#2 +9 .*\nno binding /m);
  expect([(await reportOn('slack:C1')).total.asked, (await reportOn('slack:C1#1')).total.asked]).toEqual([11, 2]);
});

test('a document counts once for each answer or draft in shadow that cites it', async () => {
  expect((await report()).mostCited).toEqual([
    { source: 'handbook', document: 'time off/leave.md', answers: 3, votesDown: 1 },
    { source: 'handbook', document: 'pets.md', answers: 1, votesDown: 0 },
    { source: 'verified answers', document: 'gone', answers: 1, votesDown: 0 },
    { source: 'verified answers', document: 'v1', question: 'How much leave?', answers: 1, votesDown: 1 },
  ]);
});

test('a question found nothing if its turn searched, and then cited nothing, stayed silent or handed over', async () => {
  const { foundNothing } = await report();
  expect(foundNothing.map(({ question, times, turnId }) => [question, times, turnId])).toEqual([
    ['is there PARKING', 2, '5'],
    ['Can I bring a dog?\x1b[2J', 1, '7'],
    ['A private matter', 1, '11'],
  ]);
  expect((await report({ limit: 1 })).foundNothing).toHaveLength(1);
});

test("a reviewer's report has nothing from another desk, whatever it is narrowed to", async () => {
  const scope = { bindings: bindings.map((binding, at) => ({ binding, covered: at === 0 })), otherwise: false };
  const seen = await report({}, scope);
  expect(seen.total.asked).toBe(12);
  expect(JSON.stringify(seen)).not.toMatch(/private|slack:dm|salary/);
  expect(await report({ binding: 'slack:dm' }, scope)).toMatchObject({ bindings: [], foundNothing: [] });
});

test('the text has every part, and nothing that a terminal would obey', async () => {
  const text = reportText(await report());
  expect(text).toMatch(/^slack:C1 +11 +4 +2 +1 +1 +2 +2 +4 +2 +1 +5 s +\$0\.13$/m);
  for (const part of ['(retired)', 'How much leave?', '5 in all, of which 1 not listed', 'dog?⟨U+001B⟩'])
    expect(text).toContain(part);
  expect(reportText(await report({ since: '2020-01-01', until: '2020-01-01' }))).toContain('Nothing was asked');
});

test.for([
  [{ since: '2026-02-30' }, 'For since, give a date'],
  [{ until: '2026-W05' }, 'For until, give a date'],
  [{ since: '2026-02-02', until: '2026-02-01' }, 'after its end'],
  [{ since: '2026-02-02', days: 3 }, 'not both'],
  [{ days: Number.NaN }, 'from 1 to 3660'],
  [{ since: '2000-01-01', until: '2026-01-01' }, 'the limit is 3660'],
])('the period %j is refused', ([request, why]) => expect(() => periodOf(request, 'UTC')).toThrow(why));

test("a period's steps begin with it, rise, and end within it, also where clocks change at midnight", () => {
  const until = fc.date({ min: new Date('2025-01-01'), max: new Date('2027-01-01'), noInvalidDate: true });
  const zone = fc.constantFrom('UTC', 'America/Santiago', 'Asia/Kolkata');
  const by = fc.constantFrom('day', 'week', 'month');
  fc.assert(
    fc.property(until, fc.integer({ min: 1, max: 70 }), by, zone, (last, days, by, zone) => {
      const { from, before, steps } = periodOf({ until: last.toISOString().slice(0, 10), days, by }, zone);
      const edges = [...steps.map((step) => step.from), before];
      expect(edges[0]).toEqual(from);
      expect(edges.slice(1).every((edge, at) => edge > edges[at])).toBe(true);
      expect(Math.round((before - from) / 86_400_000)).toBe(days);
      if (by === 'day') expect(steps).toHaveLength(days);
    }),
    { seed: 16, numRuns: 60 },
  );
});
