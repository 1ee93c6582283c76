import { describe, expect, test } from 'vitest';
import { telegramProbe } from '../../../libs/channels/telegram/probe.js';
import { BOT_TOKEN } from '../../fakes/telegram/server.js';
import { eventually, page } from '../conformance/fixture.js';
import { at, connectTelegram, GROUP, USER } from './harness.js';

describe('a group that becomes a supergroup', () => {
  const upgrade = { userId: USER, chatId: -4001, toChatId: GROUP };

  test('is reported after what was said before it, and before what is said after', async () => {
    const { server, listener, push, write } = await connectTelegram();
    const events = [];
    listener.store = async ({ text }) => {
      await new Promise(setImmediate);
      events.push(text);
    };
    listener.moved = async (...move) => events.push(move);
    push({ chatId: -4001, text: 'before' });
    server.upgradeGroup(upgrade);
    await write({ text: 'after' });
    const move = [String(server.bot.id), '-4001', String(GROUP)];
    expect(events).toEqual(['before', move, move, 'after']);
  });

  test('gets an answer that was addressed to its old id', async () => {
    const { server, listener, send, texts } = await connectTelegram();
    server.upgradeGroup({ ...upgrade, announced: false });
    await send(at(-4001), page('**answer**'));
    expect(texts(at(GROUP))).toEqual(['answer']);
    expect(listener.moves).toEqual([[String(server.bot.id), '-4001', String(GROUP)]]);
  });

  test('keeps its own message when one with the same id in the old chat is edited or removed', async () => {
    const { server, channel, send, texts, errorOf } = await connectTelegram();
    const id = await send(at(-4001), page('working'));
    server.upgradeGroup({ ...upgrade, announced: false });
    expect(await send(at(GROUP), page('answer'))).toBe(id);
    for (const call of [() => channel.edit(at(-4001), id, page('late')), () => channel.remove(at(-4001), id)]) {
      expect((await errorOf(call())).failure).toEqual({ kind: 'permanent', chatMoved: true });
    }
    expect(texts(at(GROUP))).toEqual(['answer']);
  });

  test('has its answer wait while the new id cannot be stored', async () => {
    const { server, listener, send, texts, errorOf } = await connectTelegram();
    listener.moved = () => Promise.reject(new Error('The database is down.'));
    server.upgradeGroup({ ...upgrade, announced: false });
    expect((await errorOf(send(at(-4001), page('answer')))).failure).toEqual({ kind: 'retry' });
    expect(texts(at(GROUP))).toEqual([]);
  });

  test("gets an answer that does not reply to whatever has its question's id there", async () => {
    const { server, send, push } = await connectTelegram();
    const question = push({ chatId: -4001, text: 'why' });
    server.upgradeGroup({ ...upgrade, announced: false });
    expect(push({ text: 'lunch?' }).message_id).toBe(question.message_id);
    await send(at(-4001), { ...page('because'), replyTo: String(question.message_id) });
    expect(server.botMessages(GROUP)).toMatchObject([{ text: 'because', reply_to_message: undefined }]);
  });

  test('has what was sent to its old id edited and removed, after a restart too', async () => {
    const fixture = await connectTelegram();
    fixture.server.upgradeGroup(upgrade);
    const id = await fixture.send(at(-4001), page('a card'));
    await fixture.restart();
    await fixture.channel.edit(at(-4001), id, page('decided'));
    expect(fixture.texts(at(GROUP))).toEqual(['decided']);
    await fixture.channel.remove(at(-4001), id);
    expect(fixture.texts(at(GROUP))).toEqual([]);
  });

  test('gets the form of a card that was posted before', async () => {
    const { server, harness, listener, send } = await connectTelegram();
    listener.reply = async ({ input }) => (input ? { say: 'Sent back.' } : { form: { title: 'Revise', label: 'How' } });
    const card = await send(at(-4001), page('A held answer', [{ label: 'Revise', data: 'revise:1' }]));
    server.upgradeGroup(upgrade);
    harness.press(at(-4001), card, 'Revise');
    await eventually(() => expect(harness.openForm(at(GROUP))).toContain('How'));
    harness.submitForm(at(GROUP), 'say five');
    await eventually(() => expect(listener.presses.at(-1)).toMatchObject({ data: 'revise:1', input: 'say five' }));
  });

  test('is checked by the doctor under its new id', async () => {
    const { server } = await connectTelegram();
    server.upgradeGroup(upgrade);
    const check = () => telegramProbe({ token: BOT_TOKEN, apiUrl: server.url }, 9000).chat(at(-4001), 'review');
    expect(await check()).toMatchObject({ status: 'warning', message: expect.stringContaining(String(GROUP)) });
    server.settings.membersMayPost = false;
    expect(await check()).toMatchObject({ status: 'failed', message: expect.stringContaining('may not post') });
  });
});
