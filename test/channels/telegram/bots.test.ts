import { expect, test } from 'vitest';
import { at, connectTelegram, GROUP, OTHER_BOT } from './harness.js';

const CHANNEL = -1009876543210;

test('a listed channel is heard in the channel, and in the group that is linked to it', async () => {
  const { server, listener, stored, write } = await connectTelegram();
  listener.bots = [String(CHANNEL)];
  const expected = { fromBot: 'post', author: { id: String(CHANNEL), name: 'Alerts' }, text: 'disk full' };
  const { message_id: id } = server.postInChannel({ chatId: CHANNEL, text: 'disk full' });
  expect(await stored({ id: String(id), address: at(CHANNEL) })).toMatchObject(expected);

  const channel = { id: CHANNEL, type: 'channel', title: 'Alerts' };
  const fields = { sender_chat: channel, forward_origin: { type: 'channel', chat: channel } };
  expect(await write({ text: 'disk full', fields })).toMatchObject({ ...expected, address: at(GROUP) });
});

test("an anonymous administrator is no bot, and a bot's command is text", async () => {
  const { listener, push, write } = await connectTelegram();
  listener.bots = [String(GROUP), String(OTHER_BOT.id)];
  push({ text: 'who am I', fields: { from: OTHER_BOT, sender_chat: { id: GROUP, title: 'Ops' } } });
  await write({ text: '/stop@agate_bot', fields: { from: OTHER_BOT } });
  expect(listener.offered.map(({ text }) => text)).toEqual(['/stop@agate_bot']);
});
