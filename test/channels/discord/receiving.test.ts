import { describe, expect, test } from 'vitest';
import { DownloadError } from '../../../libs/channels/channel.js';
import { BOT, OTHER_BOT } from '../../fakes/discord/guild.js';
import { addressOf, connectDiscord } from './harness.js';

const unaborted = new AbortController().signal;

describe('messages', () => {
  test.each([
    [`<@&${BOT.role}> hello`, { addressed: true, text: 'hello' }],
    [`<@!${BOT.id}>, hello`, { addressed: true, text: 'hello' }],
    [`ask <@${BOT.id}> then`, { addressed: true, text: 'ask @agatebot then' }],
    [`<@&${OTHER_BOT.role}> hello`, { addressed: false, text: '@otherbot hello' }],
    ['@everyone hello', { addressed: false, text: '@everyone hello' }],
    ['<@300000000000000002> in <#400000000000000002>', { text: '@bob in #random' }],
    ['<a:wave:1> at <t:0:R>, see </help:1>', { text: ':wave: at 1970-01-01T00:00:00.000Z, see /help' }],
  ])('%s is %j', async (text, expected) => {
    const { hear } = await connectDiscord();
    expect(await hear({ text, in: 'chat' })).toMatchObject(expected);
  });

  test('a DM in a channel that the bot was never told of is heard, after one look-up', async () => {
    const { hear, callsOf } = await connectDiscord();
    expect(await hear({ text: 'hello', in: 'dm', user: '300000000000000009' })).toMatchObject({ place: 'dm' });
    await hear({ text: 'again', in: 'dm', user: '300000000000000009' });
    expect(callsOf('getChannel')).toHaveLength(1);
  });

  test('webhooks and service messages are not reported', async () => {
    const { discord, hear, storedTexts } = await connectDiscord();
    discord.say({ text: 'an alert', fields: { webhook_id: '1' } });
    discord.say({ text: 'a thread was made', fields: { type: 18 } });
    await hear({ text: 'last', in: 'chat' });
    expect(storedTexts()).toEqual(['last']);
  });

  test('a forward is the quote, embeds included', async () => {
    const { hear } = await connectDiscord();
    const message = { content: 'look', embeds: [{ title: 'Alert', description: 'disk full' }] };
    const { quote } = await hear({ text: '', in: 'dm', fields: { message_snapshots: [{ message }] } });
    expect(quote.text).toBe('look\nAlert\ndisk full');
  });

  test("an alert's fields are quoted, and a malformed one costs only itself", async () => {
    const { discord, hear } = await connectDiscord();
    const fields = [{ name: 'Host', value: 'db1' }, { name: 7 }, { name: 'Free', value: '2%' }];
    const alert = discord.say({ bot: true, fields: { embeds: [{ title: 7 }, { title: 'Disk full', fields }] } });
    const { quote } = await hear({ text: 'why', in: 'chat', replyTo: alert.id });
    expect(quote.text).toBe('Disk full\nHost: db1\nFree: 2%');
  });

  test("a long thread's history is read across pages, from the message that it began with", async () => {
    const { discord, channel } = await connectDiscord();
    const root = discord.say({ text: 'disk full', bot: true });
    const texts = Array.from({ length: 150 }, (_, index) => `reply ${index}`);
    for (const text of texts) discord.say({ text, thread: root.id });
    const { id } = discord.say({ text: 'why', thread: root.id });
    expect(await channel.history({ platform: 'discord', chat: root.channel, thread: root.id }, id, 200)).toEqual([
      { author: 'otherbot', text: 'disk full' },
      ...texts.map((text) => ({ author: 'alice', text })),
    ]);
  });
});

describe('titles', () => {
  const title = 'ECONNRESET on deploy';

  test("a forum post's title is part of its first message alone, and heads its history", async () => {
    const { discord, channel, stored, hear } = await connectDiscord();
    const post = discord.say({ title, text: '!ask why' });
    const address = addressOf(post);
    expect(await stored({ id: post.id, address })).toMatchObject({
      address: { chat: discord.forum, thread: post.id },
      text: `!ask why\n[post title: ${title}]`,
    });
    await hear({ text: 'me too', in: address });
    const last = await hear({ text: 'anyone', in: address });
    const read = async (limit) => (await channel.history(address, last.id, limit)).map(({ text }) => text);
    expect(last.text).toBe('anyone');
    expect(await read(50)).toEqual([`[title: ${title}]`, '!ask why', 'me too']);
    expect(await read(2)).toEqual([`[title: ${title}]`, 'me too']);
  });

  test('a set-up code in a forum post stands alone', async () => {
    const { discord, stored } = await connectDiscord();
    const post = discord.say({ title, text: 'agate-123456' });
    expect((await stored({ id: post.id, address: addressOf(post) })).text).toBe('agate-123456');
  });
});

describe('files', () => {
  const file = { name: 'voice-message.ogg', data: Buffer.from('OggS') };

  test('a voice message is marked as one', async () => {
    const { hear } = await connectDiscord();
    const { files } = await hear({ text: '', in: 'dm', file, fields: { flags: 1 << 13 } });
    expect(files).toMatchObject([{ name: file.name, voice: true }]);
  });

  async function withThreeFiles() {
    const fixture = await connectDiscord();
    const said = fixture.discord.say({
      dm: true,
      files: ['a', 'b', 'c'].map((name) => ({ name, data: Buffer.from(name) })),
    });
    const { files } = await fixture.stored({ id: said.id, address: addressOf(said) });
    async function readAll() {
      let all = '';
      for (const each of files) all += await fixture.channel.download(each, 100, unaborted);
      return all;
    }
    return Object.assign(fixture, { readAll });
  }

  test('files are downloaded from the URLs that came with their message', async () => {
    const { readAll, callsOf } = await withThreeFiles();
    expect(await readAll()).toBe('abc');
    expect(callsOf('getMessage')).toHaveLength(0);
  });

  test.each([
    ['a restart', (fixture) => fixture.restart()],
    ['the URLs have expired', ({ discord }) => discord.expireUrls()],
  ])('after %s, the message is read once for all its files', async (_, happen) => {
    const fixture = await withThreeFiles();
    await happen(fixture);
    expect(await fixture.readAll()).toBe('abc');
    expect(fixture.callsOf('getMessage')).toHaveLength(1);
  });

  test.each([{ status: 429, retryAfter: 0.05 }, { status: 500 }])('a $status loses no file', async (fault) => {
    const { discord, readAll } = await withThreeFiles();
    discord.expireUrls();
    discord.inject({ method: 'getMessage', ...fault });
    expect(await readAll()).toBe('abc');
  });

  test('an outage that lasts is given up on', async () => {
    const { discord, readAll, errorOf, callsOf } = await withThreeFiles();
    discord.expireUrls();
    discord.inject({ method: 'getMessage', status: 500, times: Number.POSITIVE_INFINITY });
    expect((await errorOf(readAll(), DownloadError)).kind).toBe('unreadable');
    expect(callsOf('getMessage')).toHaveLength(4);
  });

  test("a file that is not on Discord's hosts is not fetched", async () => {
    const { discord, channel, hear, errorOf } = await connectDiscord();
    // The stand-in itself under another scheme, so that even a broken check reaches nothing else.
    const attachments = [{ id: '1', filename: 'a.txt', size: 1, url: discord.url.replace('http', 'https') }];
    const { files } = await hear({ text: '', in: 'dm', fields: { attachments } });
    expect((await errorOf(channel.download(files[0], 100, unaborted), DownloadError)).message).toContain(
      "not Discord's",
    );
  });
});
