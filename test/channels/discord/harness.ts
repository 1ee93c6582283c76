import { expect, onTestFinished, vi } from 'vitest';
import { createDiscordChannel } from '../../../libs/channels/discord/channel.js';
import { OTHER_BOT } from '../../fakes/discord/guild.js';
import { BOT_TOKEN, startDiscord } from '../../fakes/discord/server.js';
import { connect, eventually, prepare } from '../conformance/fixture.js';

const QUICK = {
  backoff: { baseMs: 5, capMs: 20 },
  requestTimeoutMs: 4000,
  silenceMs: 3000,
  identifySpacingMs: 0,
  identifyRefillMs: 0,
};

const SEND_FAULTS = {
  rate_limit: { status: 429, retryAfter: 30 },
  server_error: { status: 500 },
  lost_request: { drop: 'before' },
  lost_response: { drop: 'after' },
  silence: { drop: 'silently' },
  bad_markup: { status: 400, code: 50035, message: 'Invalid Form Body' },
  forbidden: { status: 403, code: 50013, message: 'Missing Permissions' },
};

export const addressOf = ({ channel, thread }) => ({
  platform: 'discord' as const,
  chat: channel,
  ...(thread && thread !== channel && { thread }),
});

export async function startHarness(timing = {}) {
  const discord = await startDiscord({ heartbeatMs: 250 });
  const [user] = discord.users;
  const messagesAt = ({ chat, thread }) => discord.messages(chat).filter((message) => message.thread === thread);

  return {
    discord,
    createChannel: (log) =>
      createDiscordChannel({ token: BOT_TOKEN, apiUrl: `${discord.url}/api` }, log, { ...QUICK, ...timing }),
    secrets: [BOT_TOKEN],
    account: discord.bot.id,
    user,
    bots: { own: [discord.bot.id], other: OTHER_BOT.id },
    can: { history: true, exactlyOnce: true, replies: true, opensThreads: true, announcesMembers: false },
    groups: { known: discord.group, unknown: '404' },
    setMember: (isMember) => discord.setMember(user, isMember),

    say({ in: where, file, ...message }) {
      const said = discord.say({ ...message, dm: where === 'dm', thread: where.thread, files: file && [file] });
      return { id: said.id, address: addressOf(said) };
    },
    openThread: () => addressOf(discord.say({ text: 'a first reply', thread: discord.say({ text: 'a topic' }).id })),
    editMessage: ({ id }, text) => discord.editMessage(id, text),
    press: (_, message, label) => discord.press({ message, label }),
    toldToPresser: (at) => messagesAt(at).flatMap(({ visibleTo, text }) => (visibleTo === user ? text : [])),
    openForm: () => JSON.stringify(discord.modal()?.raw),
    submitForm: (_, text) => discord.submitModal({ text }),

    shown: (at) =>
      messagesAt(at)
        .filter(({ visibleTo }) => !visibleTo)
        .map((message) => ({ ...message, buttons: message.buttons.map(({ label }) => label) })),
    isBusy: ({ address }) => discord.status(address.thread ?? address.chat) === 'typing',

    failNextSend: (fault) => discord.inject({ method: 'createMessage', ...SEND_FAULTS[fault] }),
    cutConnection() {
      discord.dropSocket();
      return discord.inject({ method: 'getGateway', drop: 'before', times: Number.POSITIVE_INFINITY });
    },
    stallConnection: discord.stallSocket,
    revokeToken() {
      discord.portal.tokenRevoked = true;
    },
    close: discord.close,
  };
}

function withDiscord(fixture) {
  const { discord } = fixture.harness;
  const callsOf = (name) => discord.calls.filter(({ method }) => method === name);
  const storedTexts = () => fixture.listener.stored.map(({ text }) => text);
  return Object.assign(fixture, { discord, callsOf, storedTexts });
}

/** The conformance suite's fixture, with the fake itself in reach. */
export const prepareDiscord = async (timing?) => withDiscord(await prepare(() => startHarness(timing)));

/** As `prepareDiscord`, once the channel is up and its commands are registered. */
export async function connectDiscord(timing?) {
  const fixture = withDiscord(await connect(() => startHarness(timing)));
  await eventually(() => expect(fixture.discord.commands()).not.toEqual([]));
  return fixture;
}

/** Moves the wall clock forward, for the channel and the fake alike, until the test ends. Timers are not affected. */
export function skipTime(ms) {
  const offsetMs = Date.now() + ms - performance.now();
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => Math.round(performance.now() + offsetMs));
  onTestFinished(() => clock.mockRestore());
}
