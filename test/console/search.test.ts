import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { filterOf, searchSchema, termsIn } from '../../apps/console/views/search.js';
import { silentLog } from '../../libs/core/log.js';
import { findTurns } from '../../libs/store/console/turns.js';
import { sql } from '../../libs/store/sql.js';
import { openStore } from '../../libs/store/store.js';
import { upsertTurns } from '../../libs/store/turns.js';
import { createDatabase, query } from '../support/postgres.js';

/** Its clocks go back on 1 November 2026, which so has 25 hours. */
const ZONE = 'America/New_York';
const answered = (text) => ({ kind: 'answered', by: 'judge', text, files: [] });

const TURNS = [
  {
    id: 'a',
    at: '2026-11-01T03:59:59.999Z',
    request: 'What is the refund policy?',
    outcome: answered('Ask Émile Zola.'),
  },
  {
    id: 'b',
    at: '2026-11-01T04:00:00Z',
    request: 'A policy on refunds',
    agent: 'sales',
    outcome: { kind: 'rejected' },
  },
  { id: 'c', at: '2026-11-02T04:59:59.999Z', chat: 'D1', dm: true, outcome: answered('Our Refund\n  policy: 30 days') },
  { id: 'd', at: '2026-11-02T05:00:00Z', chat: 'C2', formerChat: 'C1', outcome: answered('No.'), delivery: 'failed' },
];

let store;
beforeAll(async () => {
  const url = await createDatabase();
  store = openStore(url, silentLog);
  await query(url, "INSERT INTO session (id, platform, chat) VALUES ('s', '', '')");
  for (const { at, chat = 'C1', dm = false, formerChat, ...given } of TURNS) {
    const asker = { person: { id: 'U1', name: 'Asker' }, address: { platform: 'slack', chat }, dm, formerChat };
    const turn = { trigger: 'chat', principal: '', agent: 'default', request: '', state: 'ended', personal: false };
    const row = { ...turn, asker, unasked: false, spent: { usd: 0, tokens: 0 }, ...given };
    await store.prisma.$executeRaw(upsertTurns('s', [row], sql`SELECT`));
    await store.prisma.turn.update({ where: { id: given.id }, data: { startedAt: new Date(at) } });
  }
});
afterAll(() => store.close());
afterEach(() => vi.useRealTimers());

test.for([
  ['refund "30  days" x', ['refund', '30 days', 'x']],
  ['“refund policy”', ['refund policy']],
  ['a "left open', ['a', 'left open']],
  ['"" " "', []],
])('%s has the terms %j', ([typed, terms]) => expect(termsIn(typed)).toEqual(terms));

test.for([
  [{ q: 'refund policy' }, 'cba'],
  [{ q: '"refund policy"' }, 'ca'],
  [{ q: '"policy refund"' }, ''],
  [{ q: '"ÉMILE zola" refund' }, 'a'],
  [{ q: '"refund .*"' }, ''],
  [{ day: '2026-11-01' }, 'cb'],
  [{ day: 'today' }, 'd'],
  [{ day: 'yesterday', q: 'refunds' }, 'b'],
  [{ agent: 'sales' }, 'b'],
  [{ chat: 'slack:C1' }, 'dba'],
  [{ chat: 'slack:dm' }, 'c'],
  [{ chat: 'discord:C1' }, ''],
  [{ outcome: 'answered' }, 'ca'],
  [{ outcome: 'undelivered' }, 'd'],
])('%j finds the turns "%s"', async ([search, ids]) => {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2026-11-03T02:00:00Z') });
  const found = await findTurns(store, 'all', filterOf(searchSchema.parse(search), ZONE), { limit: 10 });
  expect(found.map(({ id }) => id).join('')).toBe(ids);
});

test.for([
  [{ day: '2026-02-30' }, 'Give today, yesterday, or a date'],
  [{ agent: 'a\0' }, 'no control character'],
  [{ q: 'a b c d e f g h "i j"' }, 'at most 8'],
])('%j is refused', ([search, why]) => expect(searchSchema.safeParse(search).error.message).toContain(why));
