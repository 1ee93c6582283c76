import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { watchForNewerFormat } from '../../libs/store/newer-format.js';
import { openStore } from '../../libs/store/store.js';
import { createDatabase, query } from '../support/postgres.js';

const addMigration = (url, name, rolledBackAt = null) =>
  query(url, "INSERT INTO _prisma_migrations (id, migration_name, checksum, rolled_back_at) VALUES ($1, $1, '', $2)", [
    name,
    rolledBackAt,
  ]);

/** Starts a watch, and waits until it has looked at the database once. */
async function watch(url, signal = new AbortController().signal) {
  const { prisma, close } = openStore(url, silentLog);
  onTestFinished(close);
  const $queryRaw = vi.fn(async (...args) => prisma.$queryRaw(...args));
  const result = watchForNewerFormat({ prisma: { $queryRaw } }, silentLog, signal);
  await vi.waitFor(() => expect($queryRaw).toHaveResolved(), { timeout: 45_000 });
  return { result };
}

test('a migration that comes while the process runs ends the watch, with a reason that names it', async () => {
  const url = await createDatabase();
  const { result } = await watch(url);
  await addMigration(url, '29990101000000_later');
  expect(await result).toMatch(/A newer Agate .* 29990101000000_later\. .* Start the newer version/);
});

test('the shipped migrations, and one that was rolled back, are no reason to stop', async () => {
  const url = await createDatabase();
  await addMigration(url, '29990101000000_later', new Date());
  const stopping = new AbortController();
  const { result } = await watch(url, stopping.signal);
  stopping.abort();
  expect(await result).toBeUndefined();
});
