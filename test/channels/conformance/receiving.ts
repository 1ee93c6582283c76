import { describe, expect, test } from 'vitest';
import { DownloadError } from '../../../libs/channels/channel.js';
import type { StartHarness } from '../conformance.js';
import { connect, eventually, page } from './fixture.js';

const EVERY_BYTE = Uint8Array.from({ length: 2048 }, (_, index) => index % 256);
const unaborted = new AbortController().signal;

export function describeReceiving(start: StartHarness) {
  describe('receiving', () => {
    test('a DM comes with its author, address and time', async () => {
      const { harness, stored } = await connect(start);
      const said = await harness.say({ text: 'hello', in: 'dm' });
      const message = await stored(said);
      expect(message).toMatchObject({ account: harness.account, place: 'dm', text: 'hello', files: [] });
      expect(message.address).toEqual(said.address);
      expect(message.author).toEqual({ id: harness.user, name: expect.stringMatching(/\S/) });
      expect(Math.abs(message.sentAt - Date.now())).toBeLessThan(600_000);
      expect(message.quote).toBeUndefined();
    });

    test('a mention addresses the bot and is taken out of the text', async () => {
      const { harness, stored } = await connect(start);
      const said = await harness.say({ text: 'what is a quince', in: 'chat', mention: true });
      const message = await stored(said);
      expect(message).toMatchObject({ place: 'chat', addressed: true, text: 'what is a quince' });
      expect(message.address).toEqual(said.address);
      expect(message.address.thread !== undefined).toBe(harness.can.opensThreads);
    });

    test('other talk is reported as not addressed', async () => {
      const { hear } = await connect(start);
      expect(await hear({ text: 'lunch anyone', in: 'chat' })).toMatchObject({ addressed: false });
    });

    test("a message in a thread has that thread's address", async () => {
      const { harness, hear } = await connect(start);
      const thread = await harness.openThread();
      const message = await hear({ text: 'and then', in: thread });
      expect(message).toMatchObject({ place: 'thread', addressed: false, text: 'and then' });
      expect(message.address).toEqual(thread);
      expect(message.quote).toBeUndefined();
    });

    test.each(['if (a < b && c > d) &amp;', '注意 👩‍👩‍👧 שלום\n\nsecond line', '!stop'])(
      '%j comes as typed',
      async (text) => {
        const { hear } = await connect(start);
        expect((await hear({ text, in: 'dm' })).text).toBe(text);
      },
    );

    test('unlisted bots, edits that do not address the bot, and its own messages are not reported', async () => {
      const { harness, listener, hear, stored, send } = await connect(start);
      const first = await harness.say({ text: 'first', in: 'chat', mention: true });
      await stored(first);
      const own = await send(first.address, page('an answer'));
      await harness.say({ text: 'beep', in: 'chat', mention: true, bot: true });
      if (harness.can.replies) {
        const where = first.address.thread ? first.address : 'chat';
        await harness.say({ text: 'boop', in: where, bot: true, replyTo: own });
      }
      await harness.editMessage(first, 'first, edited');
      await hear({ text: 'last', in: 'chat', mention: true });
      expect([...new Set(listener.offered.map(({ text }) => text))]).toEqual(['first', 'last']);
    });

    test('a reply carries what it quotes, and addresses the bot only when it replies to the bot', async (context) => {
      const { harness, hear, send } = await connect(start);
      context.skip(!harness.can.replies, 'The platform has no replies.');
      const thread = await harness.openThread();
      const earlier = await hear({ text: 'the build broke', in: thread });
      expect(await hear({ text: 'why', in: thread, replyTo: earlier.id })).toMatchObject({
        addressed: false,
        quote: { author: earlier.author.name, text: 'the build broke' },
      });
      const own = await send(thread, page('a quince did it'));
      expect(await hear({ text: 'which', in: thread, replyTo: own })).toMatchObject({
        addressed: true,
        quote: { text: 'a quince did it' },
      });
    });

    test('a burst is reported in order', async () => {
      const { harness, listener } = await connect(start);
      const texts = Array.from({ length: 120 }, (_, index) => `message ${index}`);
      for (const text of texts) await harness.say({ text, in: 'dm' });
      await eventually(() => expect(listener.stored.map(({ text }) => text)).toEqual(texts));
    });

    test('history is the last messages before the given one, oldest first', async () => {
      const { harness, channel, hear } = await connect(start);
      const thread = await harness.openThread();
      const messages = [];
      for (const text of ['one', 'two', 'three', 'four', 'five']) messages.push(await hear({ text, in: thread }));
      const quotes = ['two', 'three'].map((text) => ({ author: messages[0].author.name, text }));
      expect(await channel.history(thread, messages[3].id, 2)).toEqual(harness.can.history ? quotes : []);
    });
  });

  describe('attachments', () => {
    const withFile = { text: 'see this', in: 'dm' as const, file: { name: 'data.bin', data: EVERY_BYTE } };

    test('a file is downloaded byte for byte, after a restart too', async () => {
      const fixture = await connect(start);
      const message = await fixture.hear(withFile);
      expect(message).toMatchObject({ text: 'see this', files: [{ name: 'data.bin', bytes: EVERY_BYTE.length }] });
      await fixture.restart();
      const data = await fixture.channel.download(message.files[0], EVERY_BYTE.length, unaborted);
      expect([...data]).toEqual([...EVERY_BYTE]);
    });

    test('a file with no text is a message', async () => {
      const { hear } = await connect(start);
      expect(await hear({ ...withFile, text: '' })).toMatchObject({ text: '', files: [{ name: 'data.bin' }] });
    });

    test("a reply brings the file that it replies to after its own, unless that is the bot's", async (context) => {
      const { harness, channel, hear, send } = await connect(start);
      context.skip(!harness.can.replies, 'The platform has no replies.');
      const earlier = await hear(withFile);
      const { files } = await hear({
        ...withFile,
        file: { name: 'new.bin', data: Buffer.from('x') },
        replyTo: earlier.id,
      });
      expect(files.map(({ name, quoted }) => [name, quoted])).toEqual([
        ['new.bin', undefined],
        ['data.bin', true],
      ]);
      expect([...(await channel.download(files[1], EVERY_BYTE.length, unaborted))]).toEqual([...EVERY_BYTE]);

      const own = await send(earlier.address, { kind: 'file', ...withFile.file });
      expect((await hear({ text: 'thanks', in: 'dm', replyTo: own })).files).toEqual([]);
    });

    test('a file over the limit is refused, even when its size was not stated', async () => {
      const { channel, hear, errorOf } = await connect(start);
      const [file] = (await hear(withFile)).files;
      const download = channel.download({ ...file, bytes: undefined }, EVERY_BYTE.length - 1, unaborted);
      expect(await errorOf(download, DownloadError)).toMatchObject({ kind: 'too_large' });
    });

    test('a file that cannot be fetched is unreadable', async () => {
      const { harness, channel, hear, errorOf } = await connect(start);
      const [file] = (await hear(withFile)).files;
      await harness.close();
      const download = channel.download(file, EVERY_BYTE.length, unaborted);
      expect(await errorOf(download, DownloadError)).toMatchObject({ kind: 'unreadable' });
    });
  });
}
