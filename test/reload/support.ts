import { expect } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { reloadAll } from '../../libs/reload/requests.js';
import { openStore } from '../../libs/store/store.js';

/** Gives a bot another config, as `s.configure` takes it, and waits until that is in force. */
export async function reload(s, config) {
  await s.configure(config);
  const store = openStore(s.databaseUrl, silentLog);
  const [{ outcome }] = await reloadAll(store, 'tester', 45_000).finally(store.close);
  expect(outcome).toHaveProperty('changed');
  return outcome;
}
