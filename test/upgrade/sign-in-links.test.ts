import { expect, test } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { migrate } from '../../libs/store/migrate.js';
import { createEmptyDatabase, query } from '../support/postgres.js';
import { loadDatabase } from './fixture.js';

test('the sign-in links that a release left in the outbox are removed, and nothing else is', async () => {
  const url = await createEmptyDatabase();
  await loadDatabase(url, '/data');
  const keys = () => query(url, 'SELECT key FROM outbox ORDER BY key');
  const before = await keys();
  const link = { type: 'link', url: `http://127.0.0.1:7450/sign-in?token=${'a1'.repeat(32)}`, children: [] };
  const content = { kind: 'message', doc: { type: 'root', children: [{ type: 'paragraph', children: [link] }] } };
  await query(
    url,
    `INSERT INTO outbox (key, state, platform, lane, address, content)
    SELECT state, state, 'telegram', 'telegram:1', '{}', $1 FROM unnest('{pending,sent}'::text[]) AS state`,
    [content],
  );

  await migrate(url, silentLog);
  expect(await keys()).toEqual(before);
});
