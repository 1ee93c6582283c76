import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { retain } from '../../libs/sessions/records/personal.js';
import { openStore } from '../../libs/store/store.js';
import { folder } from '../config/folder.js';
import { createDatabase, query } from '../support/postgres.js';

test('a session that cannot be erased is logged, and keeps no other past the retention period', async () => {
  const url = await createDatabase();
  const store = openStore(url, silentLog);
  onTestFinished(store.close);
  for (const id of ['blocked', 'other'])
    await store.prisma.session.create({ data: { id, platform: 'telegram', chat: id, activeAt: new Date(0) } });
  await query(url, `CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''refused''; END'`);
  await query(
    url,
    "CREATE TRIGGER refuse BEFORE UPDATE OR DELETE ON session FOR EACH ROW WHEN (OLD.id = 'blocked') EXECUTE FUNCTION refuse()",
  );

  const config = await folder().load({ 'agate.yaml': 'retention: 1d' });
  const [log, stop] = [{ info: vi.fn(), error: vi.fn() }, new AbortController()];
  const done = retain({ config, store, log }, stop.signal);
  await expect.poll(() => log.error.mock.calls).not.toEqual([]);
  stop.abort();
  await done;

  expect(await query(url, "SELECT id FROM session WHERE chat <> ''")).toEqual([{ id: 'blocked' }]);
  expect(log.error.mock.calls).toMatchObject([[{ sessionId: 'blocked' }, expect.any(String)]]);
});
