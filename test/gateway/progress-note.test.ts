import { expect, onTestFinished, test, vi } from 'vitest';
import { showProgress } from '../../apps/gateway/progress.js';
import { createNotes } from '../../apps/gateway/progress-note.js';
import { silentLog } from '../../libs/core/log.js';
import { storeArrival } from '../../libs/store/inbox.js';
import { busyMessages } from '../../libs/store/progress.js';
import { openStore } from '../../libs/store/store.js';
import { eventually } from '../channels/conformance/fixture.js';
import { at, connectTelegram, GROUP } from '../channels/telegram/harness.js';
import { gate } from '../support/bot.js';
import { createDatabase } from '../support/postgres.js';

// These use Telegram, where a note whose id is lost cannot be found again.

const address = at(GROUP);

/** One busy message, and a way to start gateways that share its database and its chat. */
async function busyChat() {
  const { channel, server, texts } = await connectTelegram();
  const store = openStore(await createDatabase(), silentLog);
  onTestFinished(store.close);
  const asker = { person: { id: '1', name: 'Ann' }, address, dm: false };
  const body = { asker, trigger: { kind: 'chat' }, sentAt: new Date().toISOString(), text: 'why' };
  const arrival = { sessionId: 's', source: 'bot', messageId: '1', kind: 'message', body };
  await storeArrival(store, arrival, { messagesPerMinute: 9, backlog: 9 });

  function gateway(more = {}) {
    const stopping = new AbortController();
    onTestFinished(() => stopping.abort());
    const lease = { platform: 'telegram', epoch: 1 };
    const base = { channel, store, lease, log: silentLog, signal: stopping.signal, assertLive() {} };
    return { ...base, stop: () => stopping.abort(), ...more };
  }

  /** A channel whose sends arrive at once, and are confirmed only when `respond` is called. */
  const response = gate();
  const slowChannel = { ...channel, send: async (...call) => response.after(await channel.send(...call)) };

  return {
    server,
    store,
    gateway,
    slowChannel,
    respond: response.open,
    shown: () => texts(address),
    read: async () => (await busyMessages(store, 'telegram'))[0],
  };
}

test('a note is silent, and the next gateway edits and removes it', async () => {
  const { server, gateway, read, shown } = await busyChat();
  await createNotes(gateway()).show(await read(), 'Working');
  const next = createNotes(gateway());
  await next.show(await read(), 'Checking');
  expect(server.botMessages(GROUP)).toMatchObject([{ text: 'Checking', silent: true }]);
  await next.remove(await read());
  expect(shown()).toEqual([]);
});

test('a note that was refused is posted later, and is not marked as a repeat', async () => {
  const { server, gateway, read, shown } = await busyChat();
  const notes = createNotes(gateway());
  server.inject({ method: 'sendMessage', status: 429 });
  await expect(notes.show(await read(), 'Working')).rejects.toThrow('429');
  await notes.show(await read(), 'Working');
  expect(shown()).toEqual(['Working']);
});

test('a note whose id never came back is not joined by another', async () => {
  const { server, gateway, read, shown } = await busyChat();
  server.inject({ method: 'sendMessage', drop: 'after' });
  await expect(createNotes(gateway()).show(await read(), 'Working')).rejects.toThrow('No answer');
  const next = createNotes(gateway());
  await expect(next.show(await read(), 'Checking')).rejects.toThrow('may have arrived');
  await next.remove(await read());
  expect(shown()).toEqual(['Working']);
  expect(server.calls.filter(({ method }) => method === 'sendMessage')).toHaveLength(1);
});

test('a note is removed although the database could not take its id', async () => {
  const { store, gateway, read, shown } = await busyChat();
  const updateMany = (query) =>
    query.data.noteId ? Promise.reject(new Error('The database is down.')) : store.prisma.inbox.updateMany(query);
  const prisma = new Proxy(store.prisma, { get: (target, key) => (key === 'inbox' ? { updateMany } : target[key]) });
  const notes = createNotes(gateway({ store: { ...store, prisma } }));
  await expect(notes.show(await read(), 'Working')).rejects.toThrow('is down');
  expect(shown()).toEqual(['Working']);
  await notes.remove(await read());
  expect(shown()).toEqual([]);
});

test('a gateway that stops waits for the id of a note that is on its way', async () => {
  const { store, gateway, slowChannel, respond, read, shown } = await busyChat();
  await store.prisma.$executeRaw`UPDATE inbox SET received_at = received_at - interval '10 s'`;
  const stopping = gateway({ channel: slowChannel });
  const stopped = vi.fn();
  const done = showProgress(stopping).done.then(stopped);
  await eventually(() => expect(shown()).toHaveLength(1));
  stopping.stop();
  expect((await read()).noteId).toBeUndefined();
  expect(stopped).not.toHaveBeenCalled();
  respond();
  await done;
  expect((await read()).noteId).toBe('1');
});

test('a note whose id a former gateway records late is removed by the active one', async () => {
  const { store, gateway, slowChannel, respond, read, shown } = await busyChat();
  const message = await read();
  const posting = createNotes(gateway({ channel: slowChannel })).show(message, 'Working');
  await eventually(() => expect(shown()).toHaveLength(1));
  await store.prisma.$executeRaw`UPDATE session SET taken = 1, due_at = NULL`;
  const active = gateway();
  const progress = showProgress(active);
  await eventually(async () => expect(await read()).toBeUndefined());
  respond();
  await posting;
  progress.expect();
  await eventually(() => expect(shown()).toEqual([]));
  active.stop();
  await progress.done;
});

test('a note that is too old to be removed says that the work is done', async () => {
  const { server, gateway, read, shown } = await busyChat();
  await createNotes(gateway()).show(await read(), 'Working');
  server.botMessages(GROUP)[0].date -= 3 * 86_400;
  await createNotes(gateway()).remove(await read());
  expect(shown()).toEqual(['Done.']);
});
