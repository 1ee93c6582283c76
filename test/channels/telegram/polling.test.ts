import { describe, expect, test } from 'vitest';
import { COMMANDS } from '../../../libs/channels/channel.js';
import { CONFLICT } from '../../fakes/telegram/updates.js';
import { eventually, prepare } from '../conformance/fixture.js';
import { connectTelegram, startHarness } from './harness.js';

const pollsOf = (server) => server.calls.filter(({ method }) => method === 'getUpdates');

describe('confirming updates', () => {
  test('an update is confirmed only once it is stored', async () => {
    const { server, listener, push } = await connectTelegram();
    let finish;
    listener.store = () => new Promise((resolve) => (finish = resolve));
    push({ text: 'important' });
    await eventually(() => expect(listener.offered).toHaveLength(1));
    expect(server.pendingUpdates()).toHaveLength(1);
    finish();
    await eventually(() => expect(server.pendingUpdates()).toEqual([]));
  });

  test('after a restart before the confirming poll, the same message comes again, so it is stored once', async () => {
    const { server, listener, stop, launch, write } = await connectTelegram();
    // For the whole test: a confirming poll may still be on its way when the first channel has stopped.
    server.inject({ method: 'getUpdates', when: ({ offset }) => offset, drop: 'before', times: Infinity });
    const message = await write({ text: 'once' });
    await stop();
    listener.offered.length = 0;
    launch();
    await eventually(() => expect(listener.offered).toEqual([message]));
    expect(listener.stored).toEqual([message]);
  });

  test('a backlog of several batches is stored before health is up', async () => {
    const { listener, restart, push } = await connectTelegram();
    const texts = Array.from({ length: 250 }, (_, index) => `message ${index}`);
    await restart(async () => {
      for (const text of texts) push({ text });
    });
    expect(listener.offered.map(({ text }) => text)).toEqual(texts);
  });

  test('an update is heard although ids have started again lower, as after a quiet week', async () => {
    const { server, push, write, listener, reaches } = await connectTelegram();
    await write({ text: 'last week' });
    const polls = pollsOf(server).length;
    await server.waitFor(() => pollsOf(server).length > polls + 1);
    const restore = server.outage();
    await reaches('down');
    server.renumberUpdates(5);
    push({ text: 'today' });
    restore();
    await eventually(() => expect(listener.stored.at(-1).text).toBe('today'));
  });

  test('a listener that never answers shows in health, and the message comes again', async () => {
    const { listener, output, write } = await connectTelegram({ storeTimeoutMs: 50 });
    listener.store = () => (listener.offered.length === 1 ? new Promise(() => {}) : undefined);
    await write({ text: 'important' });
    expect(output.join()).toContain('Check the database');
  });
});

describe('refused polls', () => {
  test.each([
    [CONFLICT, 'Another program is polling with this token'],
    ["Conflict: can't use getUpdates method while webhook is active", 'call deleteWebhook'],
  ])('"%s" names its fix, is backed off from, and is outlived', async (description, remedy) => {
    const backoff = { baseMs: 4, capMs: 32 };
    const { server, reaches, write } = await connectTelegram({ backoff });
    const lift = server.inject({ method: 'getUpdates', status: 409, description, times: Infinity });
    expect((await reaches('down')).problem).toContain(remedy);
    // Without the cap, so many doublings would take minutes.
    const refused = () => pollsOf(server).filter(({ response }) => response?.error_code === 409);
    await eventually(() => expect(refused().length).toBeGreaterThan(16));
    expect(refused()[16].at - refused()[15].at).toBeGreaterThan(backoff.capMs / 2);
    lift();
    await write({ text: 'still there' });
    await reaches('up');
  });

  test("a 429's wait is kept", async () => {
    const { server } = await connectTelegram();
    server.inject({ method: 'getUpdates', status: 429, retryAfter: 0.3 });
    const refused = await server.waitFor(() => pollsOf(server).find(({ response }) => response?.error_code === 429));
    const next = await server.waitFor(() => pollsOf(server).find(({ at }) => at > refused.at));
    expect(next.at - refused.at).toBeGreaterThan(290);
  });

  test.each([401, 404])('a token refused with %i names its variable and where to get one', async (status) => {
    const fixture = await prepare(startHarness);
    const lift = fixture.harness.server.inject({ status, times: Infinity });
    fixture.run();
    expect((await fixture.reaches('down')).problem).toMatch(/TELEGRAM_BOT_TOKEN.*@BotFather/);
    lift();
    await fixture.reaches('up');
  });
});

describe('the command menu', () => {
  test('lists every command', async () => {
    const { server } = await connectTelegram();
    await eventually(() => expect(server.menu().map(({ command }) => command)).toEqual(Object.keys(COMMANDS)));
  });

  test('is no condition of listening', async () => {
    const fixture = await prepare(startHarness);
    fixture.harness.server.inject({ method: 'setMyCommands', status: 500 });
    fixture.run();
    expect((await fixture.hear({ text: '/help', in: 'dm' })).text).toBe('!help');
    await eventually(() => expect(fixture.output.join()).toContain('The command menu was not updated'));
  });
});
