import { describe, expect, test } from 'vitest';
import { DownloadError } from '../../../libs/channels/channel.js';
import { userOf } from '../../fakes/telegram/people.js';
import { eventually, page } from '../conformance/fixture.js';
import { at, connectTelegram, GROUP, OTHER_BOT, USER } from './harness.js';

const PHOTO = Buffer.from('the full-size picture');
const unaborted = new AbortController().signal;

describe('commands and mentions', () => {
  test.each([
    ['/stop', '!stop', true],
    ['/stop@agate_bot', '!stop', true],
    ['/Stop@Agate_Bot', '!stop', true],
    ['@agate_bot /status', '!status', true],
    ['/start', '!help', true],
    ['/start from-a-link', '!help', true],
    ['/ask@agate_bot what is\na quince', '!ask what is\na quince', true],
    ['/stop@other_bot', '/stop@other_bot', false],
    ['/memory search tea', '!memory search tea', true],
    ['/console', '!console', true],
    ['/console@agate_bot', '!console', true],
    ['/console is down', '/console is down', false],
    ['/constructor', '/constructor', false],
    ['/tmp is full again', '/tmp is full again', false],
    ['/roll@agate_bot', '/roll@agate_bot', true],
    ['@agate_bot /tmp is full', '/tmp is full', true],
    ['/tmp is full, @agate_bot', '/tmp is full, @agate_bot', true],
    ['/etc/hosts is wrong', '/etc/hosts is wrong', false],
    ['@Agate_Bot, hello', 'hello', true],
    ['👋 ask @agate_bot', '👋 ask @agate_bot', true],
    ['@agate_bot2 hello', '@agate_bot2 hello', false],
    ['mail me@agate_bot.example', 'mail me@agate_bot.example', false],
  ])('%j is read as %j (addressed: %s)', async (typed, text, addressed) => {
    const { write } = await connectTelegram();
    expect(await write({ text: typed })).toMatchObject({ text, addressed });
  });

  test('an unknown command in a reply to the bot addresses it', async () => {
    const { write, send } = await connectTelegram();
    const replyTo = Number(await send(at(GROUP), page('Which folder?')));
    expect(await write({ text: '/tmp', replyTo })).toMatchObject({ text: '/tmp', addressed: true });
  });

  test('a forwarded message names its author, and commands nothing', async () => {
    const { write } = await connectTelegram();
    const fields = { forward_origin: { type: 'channel', chat: { title: 'Releases' } } };
    expect(await write({ text: '/new @agate_bot', fields })).toMatchObject({
      text: '[Forwarded from Releases]\n/new @agate_bot',
      addressed: false,
    });
  });
});

describe('whom a message addresses', () => {
  const COLLEAGUE = 555;
  const named = { type: 'text_mention', offset: 0, length: 3, user: userOf(COLLEAGUE) };

  test.each([
    [{ text: '@colleague do you know?' }, true],
    [{ text: 'Ann, do you know?', entities: [named] }, true],
    [{ text: '/roll@other_bot' }, true],
    [{ text: '@colleague and @agate_bot, do you know?' }, undefined],
    [{ text: 'what did @colleague mean?' }, undefined],
    [{ text: '@colleague hi', fields: { forward_origin: { sender_user_name: 'Ann' } } }, undefined],
  ])('%j is for others: %s', async (message, expected) => {
    const { write } = await connectTelegram();
    expect((await write(message)).addressesOthers).toBe(expected);
  });

  test('a reply is for others only if it replies to another person, and does not call the bot', async () => {
    const { server, push, write, send } = await connectTelegram();
    const threadId = server.openTopic({ userId: COLLEAGUE, chatId: GROUP });
    const post = (more?) => push({ threadId, text: 'the build broke', ...more }).message_id;
    const isForOthers = async (replyTo, text = 'why') => (await write({ threadId, text, replyTo })).addressesOthers;
    const theirs = post({ userId: COLLEAGUE });
    expect(await isForOthers(theirs)).toBe(true);
    expect(await isForOthers(theirs, 'why, @agate_bot')).toBeUndefined();
    expect(await isForOthers(theirs, '/ask why')).toBeUndefined();
    const answer = Number(await send(at(GROUP, threadId), page('a quince')));
    for (const replyTo of [undefined, post(), post({ fields: { from: OTHER_BOT } }), answer]) {
      expect(await isForOthers(replyTo)).toBeUndefined();
    }
  });

  test('an edit is reported whole, with its first id and time, and only if it addresses the bot', async () => {
    const { server, listener, write } = await connectTelegram();
    const first = await write({ text: 'why is it red', fields: { date: 1_700_000_000 } });
    for (const text of ['why is it so red', '@agate_bot why is it red']) {
      server.editMessage({ chatId: GROUP, messageId: first.id, text });
    }
    await write({ text: 'last' });
    expect(listener.offered.slice(0, -1)).toEqual([first, { ...first, addressed: true, edited: true }]);
  });
});

describe('forums', () => {
  test("a topic's title is its history, after a restart and a renaming too", async () => {
    const fixture = await connectTelegram();
    const threadId = fixture.server.openTopic({ userId: 555, chatId: GROUP, name: 'ECONNRESET on deploy' });
    const history = async () => {
      const { address, id } = await fixture.write({ threadId, text: 'why' });
      return fixture.channel.history(address, id, 50);
    };
    await history();
    await eventually(() => expect(fixture.server.pendingUpdates()).toEqual([]));
    await fixture.restart();
    expect(await history()).toEqual([{ author: 'User555', text: '[Topic: ECONNRESET on deploy]' }]);
    fixture.push({ threadId, fields: { forum_topic_edited: { name: 'Solved' } } });
    expect(await history()).toEqual([{ author: `User${USER}`, text: '[Topic: Solved]' }]);
  });

  test('a topic in a DM has a history only if it was given a title', async () => {
    const { server, write } = await connectTelegram();
    const ask = (name?) =>
      write({ chatId: USER, threadId: server.openTopic({ userId: USER, chatId: USER, name }), text: 'hi' });
    expect([(await ask('Taxes')).hasEarlier, (await ask()).hasEarlier]).toEqual([true, undefined]);
  });

  test('two topics are two conversations, and their creation is no message', async () => {
    const { harness, listener, hear } = await connectTelegram();
    const topics = [harness.openThread(), harness.openThread()];
    for (const topic of topics) await hear({ text: 'hello', in: topic });
    expect(listener.offered.map(({ address }) => address)).toEqual(topics);
  });

  test('General, and a chain of replies in it, is answered without a thread id', async () => {
    const { harness, write, send, texts } = await connectTelegram();
    harness.openThread();
    const first = await write({ text: 'the build broke' });
    const reply = await write({ text: '@agate_bot why', replyTo: Number(first.id) });
    expect([first.address, reply.address, reply.place]).toStrictEqual([at(GROUP), at(GROUP), 'chat']);
    await send(reply.address, page('a quince'));
    expect(texts(at(GROUP))).toEqual(['a quince']);
  });

  test('a topic in a DM is a DM with a thread', async () => {
    const { write } = await connectTelegram();
    expect(await write({ chatId: USER, threadId: 7, text: 'hi' })).toMatchObject({ place: 'dm', address: at(USER, 7) });
  });
});

describe('content', () => {
  test('a photo comes at its largest size, with its caption', async () => {
    const { channel, write } = await connectTelegram();
    const message = await write({ photo: PHOTO, text: '@agate_bot what is this' });
    expect(message).toMatchObject({ text: 'what is this', addressed: true, inAlbum: undefined });
    expect(await channel.download(message.files[0], 1000, unaborted)).toEqual(PHOTO);
  });

  test("a mention in an album's caption addresses every item of that album only", async () => {
    const { listener, push, write } = await connectTelegram();
    const item = (album, text?) => ({ photo: PHOTO, text, fields: { media_group_id: album } });
    push(item('a'));
    await write(item('a', '@agate_bot compare these'));
    await write(item('a'));
    await write(item('b'));
    expect(listener.stored.map(({ text, addressed, inAlbum }) => [text, addressed, inAlbum])).toEqual([
      ['', true, true],
      ['compare these', true, true],
      ['', true, true],
      ['', false, true],
    ]);
  });

  test('a voice note is speech, and an audio file is not', async () => {
    const { write } = await connectTelegram();
    const file = { file_id: 'f', file_size: 9 };
    const [voice, audio] = [await write({ fields: { voice: file } }), await write({ fields: { audio: file } })];
    expect([...voice.files, ...audio.files]).toEqual([
      { ref: 'f', name: 'voice.ogg', bytes: 9, voice: true },
      { ref: 'f', name: 'audio.mp3', bytes: 9 },
    ]);
  });

  test("a file over Telegram's own limit is too large", async () => {
    const { channel, write, errorOf } = await connectTelegram();
    const { files } = await write({ file: { name: 'big.zip', data: new Uint8Array(21 * 1024 * 1024) } });
    const error = await errorOf(channel.download(files[0], Infinity, unaborted), DownloadError);
    expect(error).toMatchObject({ kind: 'too_large', message: expect.stringContaining('20 MB') });
  });

  test('a link shows its address after its label', async () => {
    const { write } = await connectTelegram();
    const entities = [{ type: 'text_link', offset: 14, length: 4, url: 'https://example.com/a_b' }];
    expect((await write({ text: '@agate_bot 👉 this page', entities })).text).toBe(
      '👉 this (https://example.com/a_b) page',
    );
  });

  test('a voice note that is replied to is not speech, and an album brings it once', async () => {
    const { write } = await connectTelegram();
    const replyTo = Number((await write({ fields: { voice: { file_id: 'f', file_size: 9 } } })).id);
    const item = async (text?) => (await write({ photo: PHOTO, text, replyTo, fields: { media_group_id: 'a' } })).files;
    expect((await item('these')).slice(1)).toEqual([{ ref: 'f', name: 'voice.ogg', bytes: 9, quoted: true }]);
    expect(await item()).toHaveLength(1);
  });

  test('service messages, channel posts and unreadable updates are passed over, and confirmed', async () => {
    const { server, listener, output, push, write } = await connectTelegram();
    push({ fields: { new_chat_title: 'Quinces' } });
    push({ text: '@agate_bot news', fields: { sender_chat: { id: -1009, title: 'Releases' } } });
    server.pushUpdate({ message: { text: 42 } });
    await write({ text: 'last' });
    expect(listener.offered.map(({ text }) => text)).toEqual(['last']);
    expect(output.join()).toContain('unknown shape');
    await eventually(() => expect(server.pendingUpdates()).toEqual([]));
  });
});
