import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { COMMANDS } from '../../../libs/channels/channel.js';
import { literalPages } from '../../../libs/channels/discord/content.js';
import { eventually, page } from '../conformance/fixture.js';
import { addressOf, connectDiscord, prepareDiscord, skipTime } from './harness.js';

const EXPIRED = { method: 'interactionCallback', status: 404, code: 10062, message: 'Unknown interaction' };

/** Waits until the bot's last message is one that only the first user sees. */
const whispered = (discord, text) =>
  eventually(() =>
    expect(discord.messages().at(-1)).toMatchObject({
      text: expect.stringContaining(text),
      visibleTo: discord.users[0],
      pings: [],
    }),
  );

describe('commands', () => {
  test('are registered, through a passing fault', async () => {
    const { discord, run } = await prepareDiscord();
    discord.inject({ method: 'setCommands', status: 500 });
    run();
    await eventually(() => expect(discord.commands().map(({ name }) => name)).toEqual(Object.keys(COMMANDS)));
  });

  test('are reported with their thread, and answered to their sender alone', async () => {
    const { discord, harness, listener } = await connectDiscord();
    const address = harness.openThread();
    listener.command = vi.fn(async () => `Stopped by <@${discord.users[1]}>`);
    discord.command({ name: 'stop', thread: address.thread });
    await whispered(discord, 'Stopped by');
    expect(listener.command.mock.calls).toMatchObject([[{ name: 'stop', place: 'thread', address }]]);
  });

  test('are reported with their words as a person reads them', async () => {
    const { discord, listener } = await connectDiscord();
    listener.command = vi.fn(async () => 'Done.');
    discord.command({ name: 'memory', text: 'search <:party:123456789012345678>' });
    await whispered(discord, 'Done.');
    expect(listener.command.mock.calls).toMatchObject([[{ name: 'memory', rest: 'search :party:' }]]);
  });

  test.for(['chat', 'thread', 'dm'])('a private answer in a %s does not change what that place is', async (place) => {
    const { discord, harness, listener } = await connectDiscord();
    const where = { dm: place === 'dm', thread: place === 'thread' ? harness.openThread().thread : undefined };
    const { channel } = discord.command({ name: 'status', ...where });
    await discord.waitFor(() =>
      discord
        .messages()
        .concat(discord.messages(channel))
        .some(({ visibleTo }) => visibleTo),
    );
    discord.say({ text: 'chatter', ...where });
    await eventually(() => expect(listener.stored.at(-1)).toMatchObject({ text: 'chatter', place, addressed: false }));
  });

  test('a slow one is deferred, and a long answer comes in several messages', async () => {
    const { discord, listener } = await connectDiscord({ deferAfterMs: 10 });
    const lines = Array.from({ length: 500 }, (_, index) => `line ${index}`);
    listener.command = () => discord.waitFor(() => interaction.ackedAt).then(() => lines.join('\n'));
    const interaction = discord.command({ name: 'why' });
    await whispered(discord, 'line 499');
    expect(discord.messages().flatMap(({ text }) => text.split('\n'))).toEqual(lines);
    expect(discord.messages().filter(({ visibleTo }) => !visibleTo)).toEqual([]);
  });

  test('a failed one says so without the error', async () => {
    const { discord, listener } = await connectDiscord();
    listener.command = () => Promise.reject(new Error('rawerror7'));
    discord.command({ name: 'stop' });
    await whispered(discord, 'try again');
    expect(discord.messages()[0].text).not.toContain('rawerror7');
  });

  test.each(['three seconds', 'fifteen minutes'])('one that missed its %s is answered in a DM', async (deadline) => {
    const { discord, listener, asked, texts } = await connectDiscord({ deferAfterMs: 10 });
    const dm = await asked('dm');
    if (deadline === 'three seconds') discord.inject(EXPIRED);
    else
      listener.command = () => discord.waitFor(() => interaction.ackedAt).then(() => skipTime(16 * 60_000) ?? 'Done.');
    const interaction = discord.command({ name: 'status' });
    await eventually(() => expect(texts(dm)).toEqual(['Done.']));
  });

  test('the pages of an answer each fit, and hold all of it', () => {
    const runs = fc.array(fc.tuple(fc.constantFrom('a', '*', '\n', '😀'), fc.nat(1500)), { maxLength: 6 });
    const holds = fc.property(runs, (pieces) => {
      const text = pieces.map(([unit, count]) => unit.repeat(count)).join('');
      const pages = literalPages(text);
      expect(pages.join('').replaceAll('\\', '')).toBe(text);
      expect(pages.filter((content) => content.length > 2000 || !content.isWellFormed())).toEqual([]);
    });
    fc.assert(holds, { seed: 1 });
  });
});

describe('/ask', () => {
  test.each([
    ['works', undefined],
    ['has expired', EXPIRED],
    ['loses its response', { method: 'interactionCallback', drop: 'after' }],
  ])('shows the question once and is answered in its thread, when the interaction %s', async (_, fault) => {
    const { discord, listener, send } = await connectDiscord();
    if (fault) discord.inject(fault);
    discord.command({ name: 'ask', text: 'what is a quince' });
    await eventually(() => expect(listener.stored).toMatchObject([{ text: 'what is a quince', addressed: true }]));
    const [{ id, address, author }] = listener.stored;
    await send(address, page('a fruit'));
    expect(author.id).toBe(discord.users[0]);
    expect(discord.messages()).toMatchObject([
      { id, text: 'alice asked: what is a quince', thread: undefined, visibleTo: undefined },
      { text: 'a fruit', thread: id },
    ]);
  });

  test('a question longer than a message reaches the listener whole, and pings nobody', async () => {
    const { discord, listener } = await connectDiscord();
    const text = `@everyone ${'word '.repeat(1000)}end`;
    discord.command({ name: 'ask', text, dm: true });
    await eventually(() => expect(listener.stored).toMatchObject([{ text, place: 'dm' }]));
    expect(discord.messages()).toMatchObject([{ text: expect.stringMatching(/…$/), pings: [] }]);
  });

  test("a stranger's question is not shown, and they learn their id", async () => {
    const { discord, listener } = await connectDiscord();
    listener.hears = async () => 'no';
    discord.command({ name: 'ask', text: 'let me in' });
    await whispered(discord, discord.users[0]);
    expect([discord.messages().length, listener.offered]).toEqual([1, []]);
  });
});

describe('forms', () => {
  async function withCard(timing?) {
    const fixture = await connectDiscord(timing);
    const place = addressOf({ channel: fixture.discord.channels[1] });
    const message = await fixture.send(place, page('A held answer', [{ label: 'Revise', data: 'revise:1' }]));
    return { ...fixture, press: () => fixture.discord.press({ message, label: 'Revise' }) };
  }

  test('long captions are cut, and a text too long for the form is left out', async () => {
    const { discord, listener, press } = await withCard();
    listener.reply = async () => ({
      form: { title: 't'.repeat(60), label: 'l'.repeat(60), initial: 'x'.repeat(4001) },
    });
    press();
    expect(await discord.waitFor(() => discord.modal())).toMatchObject({
      title: 't'.repeat(45),
      inputs: [{ label: 'l'.repeat(45), value: undefined }],
    });
  });

  test('one that comes too late to be the first response asks for another press', async () => {
    const { discord, listener, press } = await withCard({ deferAfterMs: 10 });
    listener.reply = () =>
      discord.waitFor(() => interaction.ackedAt).then(() => ({ form: { title: 't', label: 'l' } }));
    const interaction = press();
    await whispered(discord, 'Press the button again');
  });

  test('a submission that could not be stored is given back, since Discord has closed the form', async () => {
    const { discord, listener, press } = await withCard();
    listener.reply = async () => ({ form: { title: 'Revise', label: 'What should change' } });
    press();
    await discord.waitFor(() => discord.modal());
    listener.reply = () => Promise.reject(new Error('The database is down.'));
    discord.submitModal({ text: 'say five' });
    await whispered(discord, 'You wrote: say five');
  });
});
