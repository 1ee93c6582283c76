import { expect, onTestFinished, vi } from 'vitest';
import { SendError } from '../../../libs/channels/channel.js';
import { parseMarkdown } from '../../../libs/channels/markdown/parse.js';
import { newId } from '../../../libs/core/ids.js';
import { createLog } from '../../../libs/core/log.js';
import type { Saying, StartHarness } from '../conformance.js';

/** Repeats an assertion until it holds. */
export const eventually = (check) => vi.waitFor(check, { timeout: 45_000, interval: 10 });

export const page = (markdown, buttons?) => ({ kind: 'message' as const, doc: parseMarkdown(markdown), buttons });

/** Keeps what it is told. A test replaces `store`, `reply` or `missed` to change how it answers. */
export function recordingListener() {
  const listener = {
    /** Every message reported, repeats included. */
    offered: [],
    /** Those that were stored, once each, as the inbox keeps them. */
    stored: [],
    presses: [],
    moves: [],
    groupChanges: [],
    store: async (_message) => {},
    reply: async (_press) => ({ say: 'Noted.' }),
    missed: undefined,
    /** The ids of the listed bots. */
    bots: [],

    async message(message) {
      listener.offered.push(message);
      await listener.store(message);
      const isSame = ({ id, address }) => id === message.id && address.chat === message.address.chat;
      if (!listener.stored.some(isSame)) listener.stored.push(message);
    },
    async press(press) {
      listener.presses.push(press);
      return listener.reply(press);
    },
    async deleted() {},
    async moved(...move) {
      listener.moves.push(move);
    },
    command: async () => 'Done.',
    hears: async () => 'yes',
    async groupChanged(group, userIds) {
      listener.groupChanges.push({ group, userIds });
    },
    listedAs: ({ ids }) => ids.find((id) => listener.bots.includes(id)),
    gap: async () => listener.missed,
  };
  return listener;
}

/** A harness and a channel on it. When the test ends, its log and errors are checked for tokens. */
export async function prepare(startHarness: StartHarness) {
  const harness = await startHarness();
  const listener = recordingListener();
  const output = [];
  // Nothing is redacted here: a channel has to keep its tokens out by itself.
  const log = createLog('debug', (line) => line, { write: (line) => output.push(line) });

  const fixture = {
    harness,
    listener,
    output,
    channel: harness.createChannel(log),
    stop: async () => {},

    run() {
      const controller = new AbortController();
      const running = fixture.channel.run(listener, controller.signal);
      fixture.stop = () => {
        controller.abort();
        return running;
      };
    },
    /** Runs a new channel, as a new process would. */
    launch() {
      fixture.channel = harness.createChannel(log);
      fixture.run();
    },
    async restart(whileDown = async () => {}) {
      await fixture.stop();
      await whileDown();
      fixture.launch();
      await fixture.reaches('up');
    },
    reaches: (state) =>
      eventually(() => {
        const health = fixture.channel.health();
        expect(health).toMatchObject({ state });
        return health;
      }),

    stored: (said) =>
      eventually(() => {
        const found = listener.stored.find(({ id, address }) => id === said.id && address.chat === said.address.chat);
        expect(found, `message ${said.id} to be stored`).toBeDefined();
        return found;
      }),
    /** Says something, and resolves with what the listener got. */
    hear: async (saying: Saying) => fixture.stored(await harness.say(saying)),
    /** The address of a conversation in which the bot has been asked something. */
    asked: async (where: Saying['in'] = 'chat') =>
      (await fixture.hear({ text: 'hello', in: where, mention: where !== 'dm' })).address,

    send: (to, part, attempt = { id: newId() }) => fixture.channel.send(to, part, attempt),
    texts: (at) => harness.shown(at).map(({ text }) => text),
    /** The error with which a call must fail. */
    async errorOf(call, type = SendError) {
      const error = await call.then(
        () => expect.unreachable('The call succeeded.'),
        (thrown) => thrown,
      );
      expect(error).toBeInstanceOf(type);
      output.push(error.stack);
      return error;
    },
  };

  onTestFinished(async () => {
    output.push(JSON.stringify([fixture.channel.health(), listener.offered]));
    await fixture.stop();
    await harness.close();
    for (const secret of harness.secrets) expect(output.join('\n')).not.toContain(secret);
  });
  return fixture;
}

/** As `prepare`, with the channel running and up. */
export async function connect(startHarness: StartHarness) {
  const fixture = await prepare(startHarness);
  fixture.run();
  await fixture.reaches('up');
  return fixture;
}
