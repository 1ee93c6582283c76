import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createIdentifyPacer } from '../../../libs/channels/discord/identify.js';
import { DEFAULT_TIMING } from '../../../libs/channels/discord/timing.js';
import { OP } from '../../fakes/discord/gateway.js';
import { eventually } from '../conformance/fixture.js';
import { addressOf, connectDiscord, prepareDiscord, skipTime } from './harness.js';

const logins = ({ frames }) => frames.map(({ op }) => op).filter((op) => op !== OP.heartbeat);

describe('the gateway', () => {
  test('a disabled intent names its fix, and the bot connects once it is on', async () => {
    const fixture = await prepareDiscord();
    fixture.discord.portal.messageContent = false;
    fixture.run();
    expect((await fixture.reaches('down')).problem).toMatch(/Message Content.*Developer Portal/);
    fixture.discord.portal.messageContent = true;
    await fixture.reaches('up');
  });

  test.each(['dropSocket', 'refreshSocket', 'stallSocket'])('after %s the session is resumed', async (fault) => {
    const { discord, hear, callsOf } = await connectDiscord();
    discord[fault]();
    await hear({ text: 'meanwhile', in: 'dm' });
    expect([...new Set(logins(discord).slice(1))]).toEqual([OP.resume]);
    expect(callsOf('listMessages')).toEqual([]);
  });

  test('a session that cannot be resumed is replaced, and history fills the gap', async () => {
    const { discord, listener, hear } = await connectDiscord();
    listener.missed = { since: new Date(), places: [addressOf({ channel: discord.channels[0] })] };
    discord.dropSocket({ resumable: false });
    await hear({ text: 'meanwhile', in: 'chat' });
    expect(logins(discord)).toEqual([OP.identify, OP.resume, OP.identify]);
  });

  test("the last of the day's logins are not spent, since that would reset the token", async () => {
    const fixture = await prepareDiscord();
    fixture.discord.portal.identifiesLeft = 100;
    fixture.run();
    expect((await fixture.reaches('down')).problem).toContain('restart loop');
    expect(logins(fixture.discord)).toEqual([]);
  });

  test('however often it reconnects, logins are five seconds apart and few in a day', () => {
    const holds = fc.property(fc.array(fc.nat(400_000), { minLength: 1 }), (livesMs) => {
      const book = createIdentifyPacer(DEFAULT_TIMING);
      const times = [];
      for (let nowMs = 1e12; nowMs < 1e12 + 86_400_000; nowMs += livesMs[times.length % livesMs.length]) {
        nowMs += book(nowMs);
        times.push(nowMs);
      }
      expect(times.length).toBeLessThanOrEqual(300);
      expect(times.filter((time, index) => time - times[index - 1] < 5000)).toEqual([]);
    });
    fc.assert(holds, { seed: 1 });
  });
});

describe('after downtime', () => {
  /** A bot that is down, in a server with one earlier thread. */
  async function down() {
    const fixture = await prepareDiscord();
    const { discord, listener } = fixture;
    const [general, random] = discord.channels.map((channel) => addressOf({ channel }));
    const earlier = fixture.harness.openThread();
    discord.say({ text: 'long ago', channel: random.chat });
    skipTime(60_000);
    const since = new Date(Date.now());
    function start(...places) {
      listener.missed = { since, places };
      fixture.run();
    }
    return { ...fixture, general, random, earlier, start };
  }

  test('bound channels are read with their threads, archived ones too, and a quiet one costs no call', async () => {
    const { discord, listener, general, random, earlier, start, reaches, callsOf } = await down();
    discord.say({ text: 'late reply', thread: earlier.thread });
    const root = discord.say({ text: 'new topic', mention: true });
    discord.say({ text: 'more on it', thread: root.id });
    discord.archiveThread(root.id);
    discord.say({ text: 'beep', bot: true });
    start(general, random);
    await reaches('up');
    const inThread = (id) => listener.offered.filter(({ address }) => address.thread === id);
    expect(inThread(earlier.thread)).toMatchObject([{ text: 'late reply' }]);
    expect(inThread(root.id)).toMatchObject([{ text: 'new topic', addressed: true }, { text: 'more on it' }]);
    expect(listener.offered).toHaveLength(3);
    expect(callsOf('listMessages').map(({ params }) => params.channel)).not.toContain(random.chat);
  });

  test('more than a page is stored oldest first, past a message of an unforeseen shape', async () => {
    const { discord, general, start, reaches, storedTexts } = await down();
    const texts = Array.from({ length: 250 }, (_, index) => `message ${index}`);
    discord.say({ text: 'odd', fields: { flags: 'none' } });
    for (const text of texts) discord.say({ text });
    start(general);
    await reaches('up');
    expect(storedTexts()).toEqual(texts);
  });

  test('a place that is behind keeps its live messages waiting, and no others', async () => {
    const { discord, channel, general, start, hear, reaches, callsOf, storedTexts } = await down();
    const dm = addressOf(discord.say({ text: 'missed', dm: true }));
    const mend = discord.inject({
      method: 'listMessages',
      status: 500,
      times: 1e6,
      when: (p) => p.channel === dm.chat,
    });
    start(general, dm);
    await discord.waitFor(() => callsOf('listMessages').length > 0);
    discord.say({ text: 'live', dm: true });
    await hear({ text: 'elsewhere', in: 'chat' });
    expect([storedTexts(), channel.health().state]).toEqual([['elsewhere'], 'connecting']);
    mend();
    await reaches('up');
    expect(storedTexts()).toEqual(['elsewhere', 'missed', 'live']);
  });

  test('a channel that may not be read names the fix, and the others are caught up', async () => {
    const { discord, output, general, random, start, reaches, storedTexts } = await down();
    for (const { chat } of [general, random]) discord.say({ text: chat, channel: chat });
    discord.inject({ method: 'listMessages', status: 403, code: 50001, when: (p) => p.channel === general.chat });
    start(general, random);
    await reaches('up');
    expect(storedTexts()).toEqual([random.chat]);
    expect(output.join()).toContain('Read Message History');
  });

  test('an /ask that the last process did not live to store is recovered from its echo, as it was typed', async () => {
    const fixture = await connectDiscord();
    const { discord, listener } = fixture;
    const text = 'is a_b * 2 > c\\d, as <b> and https://example.com/a_b say';
    listener.missed = { since: new Date(), places: [addressOf({ channel: discord.channels[0] })] };
    listener.store = () => Promise.reject(new Error('The database is down.'));
    discord.command({ name: 'ask', text });
    await eventually(() => expect(listener.offered).not.toEqual([]));
    await fixture.restart(async () => {
      listener.store = async () => {};
    });
    const { id, author, address } = listener.offered[0];
    expect(listener.stored).toMatchObject([{ id, author, address, text, addressed: true }]);
  });
});
