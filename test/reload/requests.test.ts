import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { answerRequests, reloadAll } from '../../libs/reload/requests.js';
import { listConfigChanges } from '../../libs/store/config-changes.js';
import { reportProcess, runningProcesses } from '../../libs/store/processes.js';
import { listenForSignals } from '../../libs/store/signals.js';
import { openStore } from '../../libs/store/store.js';
import { createDatabase, query } from '../support/postgres.js';

const DEAF = { on: () => () => {}, holder: () => undefined };

async function open() {
  const store = openStore(await createDatabase(), silentLog);
  const closing = new AbortController();
  const signals = listenForSignals(store, silentLog, closing.signal);
  onTestFinished(async () => {
    closing.abort();
    await signals.closed;
    await store.close();
  });
  await vi.waitUntil(() => signals.holder() !== undefined, { timeout: 30_000 });
  return { store, signals, log: silentLog };
}

test('a process that misses the notification reloads all the same, and the change is recorded', async () => {
  const services = await open();
  let hash = 'old';
  const outcome = { changed: ['bindings'], needRestart: [], fileHash: 'new' };
  const reload = async () => {
    hash = 'new';
    return outcome;
  };
  const signals = { ...DEAF, holder: services.signals.holder };
  const { stop } = await answerRequests({ ...services, signals }, 'worker', { hash: () => hash, reload });
  expect(await reloadAll(services.store, 'ops', 45_000)).toMatchObject([{ configHash: 'new', outcome }]);
  expect(await listConfigChanges(services.store)).toMatchObject([
    { by: 'ops', configHash: 'new', keys: ['bindings'], process: expect.stringMatching(/^worker on /) },
    { by: 'start', configHash: 'old', keys: [] },
  ]);
  await stop();
  expect(await runningProcesses(services.store)).toEqual([]);
});

test('a process that is stuck is named, with no earlier outcome, and one that is dead is not waited for', async () => {
  const { store, signals } = await open();
  const silent = { configHash: 'old', answered: 1, outcome: { problem: 'An earlier one.' } };
  await reportProcess(store, { ...silent, id: 'a', name: 'stuck', holder: signals.holder() });
  await reportProcess(store, { ...silent, id: 'b', name: 'dead', holder: 1 });
  await query(store.url, `UPDATE process SET seen_at = now() - interval '1 minute'`);
  expect(await reloadAll(store, 'ops', 0)).toMatchObject([{ name: 'stuck', outcome: undefined }]);
});
