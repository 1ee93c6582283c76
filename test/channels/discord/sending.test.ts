import { describe, expect, test } from 'vitest';
import { newId } from '../../../libs/core/ids.js';
import { page } from '../conformance/fixture.js';
import { addressOf, connectDiscord, skipTime } from './harness.js';

const FILE = { kind: 'file', name: 'report.txt', data: Buffer.from('figures') };
const FORBIDDEN = { status: 403, code: 50013, message: 'Missing Permissions' };

describe('threads', () => {
  test('typing and the first reply open one thread between them, named after the question', async () => {
    const { channel, hear, send, texts, callsOf } = await connectDiscord();
    const { id, address } = await hear({ text: `what is\na ${'long '.repeat(40)}`, in: 'chat', mention: true });
    await Promise.all([channel.showBusy(address, id, true), send(address, page('answer'))]);
    expect(texts(address)).toEqual(['answer']);
    expect(callsOf('startThread')).toMatchObject([{ params: { name: expect.stringMatching(/^what is a long .*…$/) } }]);
  });

  test('a process that never saw the question opens its thread', async () => {
    const fixture = await connectDiscord();
    const place = await fixture.asked();
    await fixture.restart();
    await fixture.send(place, page('answer'));
    expect(fixture.texts(place)).toEqual(['answer']);
    expect(fixture.callsOf('startThread')).toMatchObject([{ params: { name: 'hello' } }]);
  });

  test('a thread whose opening got no response is used by the next attempt', async () => {
    const { discord, asked, send, texts, errorOf } = await connectDiscord();
    const place = await asked();
    discord.inject({ method: 'startThread', drop: 'after' });
    expect((await errorOf(send(place, page('answer')))).failure).toEqual({ kind: 'retry' });
    await send(place, page('answer'));
    expect(texts(place)).toEqual(['answer']);
  });

  test('without the permission to open one, the answer is a reply that pings nobody', async () => {
    const { discord, channel, output, asked, send } = await connectDiscord();
    const place = await asked();
    discord.inject({ method: 'startThread', ...FORBIDDEN });
    await channel.edit(place, await send(place, page('working')), page('answer'));
    expect(discord.messages()).toMatchObject([
      { text: 'answer', thread: undefined, pings: [], raw: { referenced_message: { id: place.thread } } },
    ]);
    expect(output.join()).toContain('Create Public Threads');
  });

  test('what was meant for a thread that is gone never lands in its channel', async () => {
    const { discord, send, errorOf } = await connectDiscord();
    const error = await errorOf(send(addressOf({ channel: discord.channels[0], thread: '1' }), page('answer')));
    expect(error).toMatchObject({ failure: { kind: 'permanent' }, message: expect.stringContaining('deleted') });
    expect(discord.messages()).toEqual([]);
  });

  test('a card in an archived thread can be edited by a process that has read its question again', async () => {
    const fixture = await connectDiscord();
    const since = new Date();
    const place = await fixture.asked();
    const id = await fixture.send(place, page('held'));
    fixture.discord.archiveThread(place.thread);
    fixture.listener.missed = { since, places: [addressOf({ channel: place.chat })] };
    await fixture.restart();
    await fixture.channel.edit(place, id, page('decided'));
    expect(fixture.texts(place)).toEqual(['decided']);
  });
});

describe('once the nonce is too old to trust', () => {
  test.each([
    ['after', page('**answer**', [{ label: 'Approve', data: 'yes' }])],
    ['before', page('**answer**')],
    ['after', FILE],
    ['before', FILE],
  ])('history settles a send that was cut %s it took effect (%#)', async (drop, part) => {
    const { discord, harness, asked, send, errorOf } = await connectDiscord();
    const place = await asked('dm');
    // An identical part just before must not be mistaken for this one.
    await send(place, part);
    const attempt = { id: newId(), uncertainSince: new Date() };
    discord.inject({ method: 'createMessage', drop });
    await errorOf(send(place, part, { id: attempt.id }));
    skipTime(600_000);
    const id = await send(place, part, attempt);
    expect(harness.shown(place)).toMatchObject([{}, { id }]);
  });
});

describe('a failing send', () => {
  test('under a global rate limit covers every chat, with no more requests until it ends', async () => {
    const { discord, asked, send, texts, errorOf, callsOf } = await connectDiscord();
    const [first, second] = [await asked('dm'), addressOf({ channel: discord.channels[0] })];
    discord.inject({ method: 'createMessage', status: 429, retryAfter: 30, global: true });
    for (const place of [first, second]) {
      const { failure } = await errorOf(send(place, page('answer')));
      expect(failure).toEqual({ kind: 'retry', afterMs: expect.toSatisfy((ms) => ms > 20_000 && ms < 32_000) });
    }
    expect(callsOf('createMessage')).toHaveLength(1);
    skipTime(31_000);
    await send(second, page('answer'));
    expect(texts(second)).toEqual(['answer']);
  });

  test.each([
    [FORBIDDEN, 'Send Messages in Threads'],
    [{ status: 403, code: 50007 }, 'blocked the bot'],
    [{ status: 403, code: 160005 }, 'Unlock the thread'],
    [{ status: 413, code: 40005 }, 'upload limit'],
  ])('with %j is for good, and names the fix', async (fault, fix) => {
    const { discord, asked, send, errorOf } = await connectDiscord();
    const place = await asked('dm');
    discord.inject({ method: 'createMessage', ...fault });
    const error = await errorOf(send(place, FILE));
    expect(error).toMatchObject({ failure: { kind: 'permanent' }, message: expect.stringContaining(fix) });
  });
});
