import { expect, onTestFinished, test } from 'vitest';
import { createLog } from '../../libs/core/log.js';
import { allTies, dropTiesUnusedSince, saveTie } from '../../libs/store/console/ties.js';
import { openStore } from '../../libs/store/store.js';
import { createDatabase, dropDatabase } from '../support/postgres.js';

test("retention drops the ties that have gone unused, but no operator's", async () => {
  const url = await createDatabase();
  const store = openStore(url, createLog('silent', String));
  onTestFinished(() => store.close().then(() => dropDatabase(url)));
  for (const [id, email] of [['1'], ['2', 'desk@example.org'], ['3', 'ops@example.org']]) {
    const identity = { issuer: 'https://id.example.org/', subject: id, name: id, email };
    await saveTie(store, { via: 'telegram', id, name: id }, identity);
  }
  const keptSince = async (since) => {
    await dropTiesUnusedSince(store, since, ['ops@example.org']);
    return (await allTies(store)).map(({ account }) => account.id);
  };
  expect(await keptSince(new Date(0))).toEqual(['1', '2', '3']);
  expect(await keptSince(new Date(Date.now() + 3_600_000))).toEqual(['3']);
});
