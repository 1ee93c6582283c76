import { describe, expect, test } from 'vitest';
import { DownloadError } from '../../../libs/channels/channel.js';
import { BOT, OTHER_BOT } from '../../fakes/discord/guild.js';
import { connectDiscord } from './harness.js';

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

describe('files', () => {
  const file = { name: 'voice-message.ogg', data: Buffer.from('OggS') };

  test('a voice message is marked as one', async () => {
    const { hear } = await connectDiscord();
    const { files } = await hear({ text: '', in: 'dm', file, fields: { flags: 1 << 13 } });
    expect(files).toMatchObject([{ name: file.name, voice: true }]);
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
