import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { createLog } from '../../libs/core/log.js';
import { covers, scopeOf } from '../../libs/review/viewer.js';
import { turnsIn } from '../../libs/store/console/turns.js';
import { sql } from '../../libs/store/sql.js';
import { openStore } from '../../libs/store/store.js';
import { upsertTurns } from '../../libs/store/turns.js';
import { createDatabase, query } from '../support/postgres.js';

const PLATFORMS = ['slack', 'telegram'];
const ASKERS = [...PLATFORMS, 'local'].flatMap((platform) =>
  ['a', 'b', 'bot:a', 'webhook:a', 'operator'].flatMap((id) =>
    [{ chat: 'c' }, { chat: 'd', formerChat: 'c' }, { chat: 'd' }, { chat: 'e', dm: true }].map(
      ({ chat, formerChat, dm = false }) => ({ person: { id, name: id }, address: { platform, chat }, dm, formerChat }),
    ),
  ),
);

ASKERS.push(
  ...ASKERS.filter(({ person }) => person.id === 'a').flatMap((asker) =>
    [{ g: true }, { g: false, members: true }].map((wasIn) => ({ ...asker, wasIn })),
  ),
);

const platform = fc.constantFrom(...PLATFORMS);
const people = fc.subarray(['a', 'b', 'group:g', 'members'], { minLength: 1 });
const answers = fc.dictionary(fc.constantFrom('a', 'b'), fc.boolean()).map((each) => new Map(Object.entries(each)));
const memberships = fc
  .dictionary(fc.constantFrom('slack:g', 'slack:members', 'telegram:g'), answers)
  .map((groups) => ({ groups: new Map(Object.entries(groups)) }));
const desk = fc.option(fc.record({ chat: fc.record({ platform }), reviewers: people }), { nil: undefined, freq: 3 });
const binding = fc.record({
  platform,
  chat: fc.constantFrom('c', 'd', 'dm'),
  users: fc.oneof(fc.constant('*'), people),
  except: fc.subarray(['b', 'group:g']),
  bots: fc.subarray(['a']),
  review: desk,
});
const config = fc.record({ bindings: fc.array(binding, { maxLength: 4 }), review: fc.record({ desk }), memberships });
const viewer = fc.record({ via: fc.constantFrom('cli', ...PLATFORMS), id: fc.constantFrom('a', 'b') });

test('the database shows a viewer exactly the turns that their desks cover', async () => {
  const url = await createDatabase();
  const store = openStore(
    url,
    createLog('error', (text) => text),
  );
  onTestFinished(store.close);
  await query(url, "INSERT INTO session (id, platform, chat) VALUES ('s', '', '')");
  const turns = ASKERS.map((asker, at) => ({
    id: String(at + 1),
    asker,
    trigger: 'chat',
    principal: '',
    agent: 'default',
    request: '',
    state: 'running',
    spent: { usd: 0, tokens: 0 },
    personal: false,
    unasked: false,
  }));
  await store.prisma.$executeRaw(upsertTurns('s', turns, sql`SELECT`));

  await fc.assert(
    fc.asyncProperty(config, viewer, async (config, viewer) => {
      const found = await turnsIn(store, scopeOf(config, viewer), 's', { limit: 200 });
      const covered = ASKERS.flatMap((asker, at) => (covers(config, viewer, asker) ? String(at + 1) : []));
      expect(found.map(({ id }) => id).sort()).toEqual(covered.sort());
    }),
    { seed: 9, numRuns: 400 },
  );
});
