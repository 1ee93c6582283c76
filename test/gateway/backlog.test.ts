import { expect, onTestFinished, test, vi } from 'vitest';
import { deliverOutbox } from '../../apps/gateway/delivery.js';
import { showProgress } from '../../apps/gateway/progress.js';
import { silentLog } from '../../libs/core/log.js';
import { saveFile } from '../../libs/store/files.js';
import { claimGateway } from '../../libs/store/gateways.js';
import { storeArrival } from '../../libs/store/inbox.js';
import { queueParts } from '../../libs/store/outbox.js';
import { openStore } from '../../libs/store/store.js';
import { toAll } from '../../libs/turns/telemetry.js';
import { eventually } from '../channels/conformance/fixture.js';
import { gate } from '../support/bot.js';
import { createDatabase } from '../support/postgres.js';

const addressOf = (chat) => ({ platform: 'telegram', chat });

/** A gateway with one unanswered message in each of these chats, whose session has the chat's name. */
async function gatewayFor(chats) {
  const store = openStore(await createDatabase(), silentLog);
  onTestFinished(store.close);
  for (const chat of chats) {
    const asker = { person: { id: chat, name: chat }, address: addressOf(chat), dm: true };
    const body = { asker, trigger: { kind: 'chat' }, sentAt: new Date().toISOString(), text: 'why' };
    const arrival = { sessionId: chat, source: `bot:${chat}`, messageId: '1', kind: 'message', body };
    await storeArrival(store, arrival, { messagesPerMinute: 9, backlog: 9 });
  }
  const stopping = new AbortController();
  onTestFinished(() => stopping.abort());
  return {
    store,
    lease: await claimGateway(store, 'telegram', 60_000),
    log: silentLog,
    signals: { on: () => () => {} },
    telemetry: toAll([]),
    signal: stopping.signal,
    assertLive() {},
    stop: () => stopping.abort(),
  };
}

test('large files are sent two at a time, and a small one does not wait for them', async () => {
  const gateway = await gatewayFor(['1', '2', '3', '4']);
  for (const [chat, bytes] of Object.entries({ 1: 20 * 2 ** 20, 2: 20 * 2 ** 20, 3: 20 * 2 ** 20, 4: 100 })) {
    const file = { ...(await saveFile(gateway.store, chat, 'a.csv', Buffer.from('a,b'))), bytes };
    const content = { kind: 'file', sessionId: chat, file };
    await queueParts(gateway.store, [{ key: chat, address: addressOf(chat), content }]);
  }
  const [begun, response] = [[], gate()];
  const send = ({ chat }) => {
    begun.push(chat);
    return chat === '4' ? Promise.resolve('id') : response.after('id');
  };
  const sent = () => gateway.store.prisma.outbox.count({ where: { state: 'sent' } });
  const delivering = deliverOutbox({ ...gateway, channel: { send } });

  await eventually(async () => expect([await sent(), begun.length]).toEqual([1, 3]));
  response.open();
  await eventually(async () => expect(await sent()).toBe(4));
  gateway.stop();
  await delivering;
});

test("signs and notes for a backlog go out a few at a time, to spare the messenger's rate limit", async () => {
  const gateway = await gatewayFor(Array.from({ length: 20 }, (_, n) => String(n + 1)));
  await gateway.store.prisma.$executeRaw`UPDATE inbox SET received_at = received_at - interval '10 s', note_id = '9'`;
  const channel = { showBusy: vi.fn(async () => {}), edit: vi.fn(async () => {}) };
  // The gateway stops at its first call, so that it makes one round.
  await showProgress({ ...gateway, channel, assertLive: gateway.stop }).done;
  await eventually(() => expect(channel.edit).toHaveBeenCalledTimes(4));
  expect(channel.showBusy).toHaveBeenCalledTimes(8);
});
