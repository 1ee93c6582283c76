import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { createLog } from '../../libs/core/log.js';
import { covers, scopeOf } from '../../libs/review/viewer.js';
import { findSessions } from '../../libs/store/console/turns.js';
import { openStore } from '../../libs/store/store.js';
import { createDatabase, query } from '../support/postgres.js';

const PLATFORMS = ['slack', 'telegram'];
const ASKERS = [...PLATFORMS, 'local'].flatMap((platform) =>
  ['a', 'b'].flatMap((id) =>
    [{ chat: 'c' }, { chat: 'd', formerChat: 'c' }, { chat: 'd' }, { chat: 'e', dm: true }].map(
      ({ chat, formerChat, dm = false }) => ({ person: { id, name: id }, address: { platform, chat }, dm, formerChat }),
    ),
  ),
);

const platform = fc.constantFrom(...PLATFORMS);
const people = fc.subarray(['a', 'b'], { minLength: 1 });
const desk = fc.option(fc.record({ chat: fc.record({ platform }), reviewers: people }), { nil: undefined, freq: 3 });
const binding = fc.record({
  platform,
  chat: fc.constantFrom('c', 'd', 'dm'),
  users: fc.oneof(fc.constant('*'), people),
  review: desk,
});
const config = fc.record({ bindings: fc.array(binding, { maxLength: 4 }), review: fc.record({ desk }) });
const viewer = fc.record({ via: fc.constantFrom('cli', ...PLATFORMS), id: fc.constantFrom('a', 'b') });

test('the database shows a viewer exactly the turns that their desks cover', async () => {
  const url = await createDatabase();
  const store = openStore(
    url,
    createLog('error', (text) => text),
  );
  onTestFinished(store.close);
  const events = ASKERS.map((asker) => JSON.stringify({ type: 'turn_started', asker, agent: 'default', request: '' }));
  await query(url, "INSERT INTO session (id, platform, chat) SELECT n, '', '' FROM generate_series(1, $1::int) AS n", [
    events.length,
  ]);
  await query(
    url,
    `INSERT INTO timeline (session_id, turn_id, at, type, event)
     SELECT n, n, now(), 'turn_started', event FROM unnest($1::text[]) WITH ORDINALITY AS given (event, n)`,
    [events],
  );

  await fc.assert(
    fc.asyncProperty(config, viewer, async (config, viewer) => {
      const found = await findSessions(store, scopeOf(config, viewer), { words: [] }, { limit: 100 });
      const covered = ASKERS.flatMap((asker, at) => (covers(config, viewer, asker) ? String(at + 1) : []));
      expect(found.map(({ id }) => id).sort()).toEqual(covered.sort());
    }),
    { seed: 9, numRuns: 200 },
  );
});
