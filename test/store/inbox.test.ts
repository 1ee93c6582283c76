import { expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { storeArrival, unreadySessions } from '../../libs/store/inbox.js';
import { openStore } from '../../libs/store/store.js';
import { createDatabase } from '../support/postgres.js';

async function open() {
  const store = openStore(await createDatabase(), silentLog);
  onTestFinished(store.close);
  let count = 0;
  function arrive(sessionId, kind, more) {
    const asker = { person: { id: '1', name: 'ann' }, address: { platform: 'telegram', chat: sessionId }, dm: true };
    const body = { asker, sentAt: new Date().toISOString(), text: 'hi', trigger: { kind: 'chat' }, ...more };
    const arrival = { sessionId, source: 'bot', messageId: String(++count), kind, body };
    return storeArrival(store, arrival, { messagesPerMinute: 10, backlog: 10 });
  }
  return { store, arrive };
}

test('sessions whose files are being fetched hide no other that has some to fetch', async () => {
  const { store, arrive } = await open();
  const toFetch = { files: [], history: true, album: false };
  for (const sessionId of ['a', 'a', 'b', 'c']) await arrive(sessionId, 'message', { toFetch });
  await arrive('d', 'message');
  expect(await unreadySessions(store, 'telegram', [], 2)).toEqual(['a', 'b']);
  expect(await unreadySessions(store, 'telegram', ['a', 'b'], 2)).toEqual(['c']);
});

test('an arrival says whether its session had work before it', async () => {
  const { arrive } = await open();
  const wasBusy = [];
  for (const kind of ['context', 'message', 'context']) wasBusy.push((await arrive('a', kind)).wasBusy);
  expect(wasBusy).toEqual([false, false, true]);
});
