import { describe, expect, onTestFinished, test } from 'vitest';
import { DownloadError } from '../../../libs/channels/channel.js';
import { parseMarkdown } from '../../../libs/channels/markdown/parse.js';
import { paginate } from '../../../libs/channels/paginate.js';
import { createTelegramChannel } from '../../../libs/channels/telegram/channel.js';
import { REPEAT_NOTE } from '../../../libs/channels/telegram/send.js';
import { newId } from '../../../libs/core/ids.js';
import { silentLog } from '../../../libs/core/log.js';
import { serve } from '../../fakes/http.js';
import { BOT_TOKEN } from '../../fakes/telegram/server.js';
import { eventually, page } from '../conformance/fixture.js';
import { at, connectTelegram, GROUP, USER } from './harness.js';

const PLACE = at(GROUP);
const again = () => ({ id: newId(), uncertainSince: new Date() });
const file = (name, data = Buffer.from('a,b')) => ({ kind: 'file', name, data });
const styled = ({ text, entities = [] }) =>
  entities.map(({ type, offset, length }) => [type, text.slice(offset, offset + length)]);

test("a gateway that has lost its lease while it looked up a thread's first post sends nothing", async () => {
  const { server, send } = await connectTelegram();
  function assertLive() {
    throw new Error('The lease ran out');
  }
  await expect(send(PLACE, page('late'), { id: newId(), assertLive })).rejects.toThrow('The lease ran out');
  expect(server.botMessages(GROUP)).toEqual([]);
});

describe('a possible repeat', () => {
  test('is marked, and keeps its formatting on the same words', async () => {
    const { server, send } = await connectTelegram();
    await send(PLACE, page('👍 **注意：**请重试'), again());
    const [message] = server.botMessages(GROUP);
    expect(message.text).toBe(`${REPEAT_NOTE}\n👍 注意：请重试`);
    expect(styled(message)).toEqual([['bold', '注意：']]);
  });

  test('still fits when its page is full', async () => {
    const { send, texts } = await connectTelegram();
    const [doc] = paginate('telegram', parseMarkdown('x'.repeat(5000)));
    await send(PLACE, { kind: 'message', doc }, again());
    expect(texts(PLACE)[0].length).toBeGreaterThan(4000);
  });

  test('is marked as a file, and as plain text', async () => {
    const { harness, send, texts } = await connectTelegram();
    await send(PLACE, file('q1.csv'), again());
    harness.failNextSend('bad_markup');
    await send(PLACE, page('**answer**'), again());
    expect(texts(PLACE)).toEqual([REPEAT_NOTE, `${REPEAT_NOTE}\nanswer`]);
  });
});

describe('an answer', () => {
  const parentsIn = (server, chatId) => server.botMessages(chatId).map((each) => each.reply_to_message?.message_id);

  test('replies to its question in a group, as a file too, and still arrives once that is deleted', async () => {
    const { server, send, push } = await connectTelegram();
    const { message_id: messageId } = push({ text: 'why' });
    const replyTo = String(messageId);
    await send(PLACE, { ...page('because'), replyTo });
    await send(PLACE, { ...file('q1.csv'), replyTo });
    server.deleteMessage({ chatId: GROUP, messageId });
    await send(PLACE, { ...page('because'), replyTo });
    expect(parentsIn(server, GROUP)).toEqual([messageId, messageId, undefined]);
  });

  test('is no reply in a DM', async () => {
    const { server, send, push } = await connectTelegram();
    await send(at(USER), { ...page('because'), replyTo: String(push({ chatId: USER, text: 'why' }).message_id) });
    expect(parentsIn(server, USER)).toEqual([undefined]);
  });
});

describe('signs of work', () => {
  const note = { ...page('Working on it'), isProgressNote: true };

  test('a progress note makes no sound, and an answer does', async () => {
    const { server, send } = await connectTelegram();
    await send(PLACE, note);
    await send(PLACE, page('answer'));
    expect(server.botMessages(GROUP).map(({ silent }) => silent)).toEqual([true, false]);
  });

  test('a progress note that may have arrived is not sent again', async () => {
    const { send, texts, errorOf } = await connectTelegram();
    expect((await errorOf(send(PLACE, note, again()))).failure).toEqual({ kind: 'permanent' });
    expect(texts(PLACE)).toEqual([]);
  });

  test.each([
    ['a message has shown that it is a forum', false, 0],
    ['the process is new, and asks once', true, 1],
  ])('typing shows in General when %s', async (_, restarts, lookUps) => {
    const fixture = await connectTelegram();
    const { server, harness, write } = fixture;
    harness.openThread();
    const { id } = await write({ text: '@agate_bot why' });
    await eventually(() => expect(server.pendingUpdates()).toEqual([]));
    if (restarts) await fixture.restart();
    await fixture.channel.showBusy(PLACE, id, true);
    await fixture.channel.showBusy(PLACE, id, true);
    expect(server.hasTyped(GROUP)).toBe(true);
    expect(server.calls.filter(({ method }) => method === 'getChat')).toHaveLength(lookUps);
  });
});

describe('refused markup', () => {
  const refusal = { status: 400, description: 'Bad Request: ENTITY_BOUNDS_INVALID', times: Infinity };

  test('falls back to text with no entity at all, in a send and in an edit', async () => {
    const { server, channel, send, texts } = await connectTelegram();
    server.inject({ ...refusal, when: ({ entities }) => entities?.length > 0 });
    const id = await send(PLACE, page('**See** https://example.com/@quince/a_b or ask `@someone`'));
    expect(texts(PLACE)).toEqual(['See https://example.com/@quince/a_b or ask ＠someone']);
    await channel.edit(PLACE, id, page('**Done**'));
    expect(texts(PLACE)).toEqual(['Done']);
  });

  test('is permanent when the plain text is refused too', async () => {
    const { server, send, errorOf } = await connectTelegram();
    server.inject({ ...refusal, method: 'sendMessage' });
    expect((await errorOf(send(PLACE, page('**answer**')))).failure).toEqual({ kind: 'permanent' });
  });
});

describe('files', () => {
  test.each([
    ['売上 2026.csv', '売上 2026.csv'],
    ['a";b\r\nc.csv', 'a__b__c.csv'],
  ])('the name %j arrives as %j', async (name, arrived) => {
    const { harness, send } = await connectTelegram();
    await send(PLACE, file(name));
    expect(harness.shown(PLACE)[0].files).toEqual([{ name: arrived, data: Buffer.from('a,b') }]);
  });

  test.each([0, 50 * 1024 * 1024 + 1])('one of %i bytes is refused for good, with the limit', async (bytes) => {
    const { send, errorOf } = await connectTelegram();
    const error = await errorOf(send(PLACE, file('big.zip', new Uint8Array(bytes))));
    expect(error).toMatchObject({ failure: { kind: 'permanent' }, message: expect.stringContaining('50 MB') });
  });
});

describe('errors', () => {
  test.each([
    [403, 'Forbidden: bot was blocked by the user', 'unblock the bot'],
    [403, "Forbidden: bot can't initiate conversation with a user", 'press Start'],
    [400, 'Bad Request: chat not found', "Check the chat's id"],
    [400, 'Bad Request: not enough rights to send text messages to the chat', "group's permissions"],
    [400, 'Bad Request: TOPIC_CLOSED', 'Reopen the topic'],
    [400, 'Bad Request: message thread not found', 'The topic is gone'],
  ])('%i "%s" is permanent and names its fix', async (status, description, remedy) => {
    const { server, send, errorOf } = await connectTelegram();
    server.inject({ method: 'sendMessage', status, description });
    const error = await errorOf(send(PLACE, page('**answer**')));
    expect(error).toMatchObject({ failure: { kind: 'permanent' }, message: expect.stringContaining(remedy) });
  });

  test.each([
    ['an error page', (url) => `<h1>Bad gateway for ${url}</h1>`],
    ['a refusal', (url) => JSON.stringify({ ok: false, error_code: 502, description: `No route to ${url}` })],
  ])('the token stays out when a proxy answers with %s that quotes the URL', async (_, body) => {
    const proxy = await serve((req, res) => res.writeHead(502).end(body(req.url)));
    onTestFinished(proxy.close);
    const channel = createTelegramChannel({ token: BOT_TOKEN, apiUrl: proxy.url }, silentLog);
    const send = await channel.send(PLACE, page('answer'), { id: newId() }).catch((error) => error);
    const download = await channel.download({ ref: 'f', name: 'f' }, 9, AbortSignal.timeout(9000)).catch((e) => e);
    expect(send.failure).toEqual({ kind: 'unknown' });
    expect(download).toBeInstanceOf(DownloadError);
    expect(send.stack + download.stack).not.toContain(BOT_TOKEN.split(':')[1]);
  });
});
