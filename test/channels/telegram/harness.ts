import { createTelegramChannel } from '../../../libs/channels/telegram/channel.js';
import { buttonsOf, pingsOf } from '../../fakes/telegram/content.js';
import { BOT_TOKEN, startTelegram, UNKNOWN_CHAT } from '../../fakes/telegram/server.js';
import { connect } from '../conformance/fixture.js';
import type { Harness } from '../conformance.js';

export const USER = 100001;
export const GROUP = -1001234567890;
export const OTHER_BOT = { id: 7000000002, is_bot: true, first_name: 'Other', username: 'other_bot' };

const TIMING = { pollSeconds: 0.25, callTimeoutMs: 4000, backoff: { baseMs: 2, capMs: 20 } };

const SEND_FAULTS = {
  rate_limit: { status: 429, retryAfter: 30 },
  server_error: { status: 500 },
  lost_request: { drop: 'before' },
  lost_response: { drop: 'after' },
  silence: { drop: 'silence' },
  bad_markup: { status: 400, description: "Bad Request: can't parse entities" },
  forbidden: { status: 403, description: 'Forbidden: bot was kicked from the supergroup chat' },
};

export const at = (chatId, threadId?) => ({
  platform: 'telegram' as const,
  chat: String(chatId),
  ...(threadId && { thread: String(threadId) }),
});

const idsOf = ({ chat, thread }) => ({ chatId: Number(chat), threadId: thread && Number(thread) });

export async function startHarness(timing = {}) {
  const server = await startTelegram();
  const messagesAt = (place) =>
    server.botMessages(place.chat).filter((message) => message.message_thread_id === idsOf(place).threadId);
  const promptAt = (place) => messagesAt(place).findLast(({ forcesReply }) => forcesReply);

  const harness: Harness = {
    createChannel: (log) =>
      createTelegramChannel({ token: BOT_TOKEN, apiUrl: server.url }, log, { ...TIMING, ...timing }),
    secrets: [BOT_TOKEN.split(':')[1]],
    account: String(server.bot.id),
    user: String(USER),
    bots: { own: [String(server.bot.id)], other: String(OTHER_BOT.id) },
    can: { history: false, exactlyOnce: false, replies: true, opensThreads: false, announcesMembers: true },
    groups: { known: String(server.group), unknown: String(UNKNOWN_CHAT) },
    setMember: (isMember) => server.setMember(USER, isMember),

    say({ text, in: where, mention, bot, replyTo, file }) {
      const address = typeof where === 'object' ? where : at(where === 'dm' ? USER : GROUP);
      const { message_id } = server.pushMessage({
        userId: USER,
        ...idsOf(address),
        text: mention ? `@${server.bot.username} ${text}` : text,
        replyTo: replyTo && Number(replyTo),
        file,
        fields: bot && { from: OTHER_BOT },
      });
      return { id: String(message_id), address };
    },
    openThread: () => at(GROUP, server.openTopic({ userId: USER, chatId: GROUP })),
    editMessage: ({ id, address }, text) => server.editMessage({ ...idsOf(address), messageId: id, text }),
    press: (place, messageId, label) => server.pressButton({ userId: USER, ...idsOf(place), messageId, label }),
    toldToPresser: (place) => [
      ...server.toasts,
      ...messagesAt(place).flatMap(({ reply_to_message, text }) => (reply_to_message ? text : [])),
    ],
    openForm: (place) => promptAt(place)?.text,
    submitForm: (place, text) =>
      server.pushMessage({ userId: USER, ...idsOf(place), replyTo: promptAt(place).message_id, text }),

    shown: (place) =>
      messagesAt(place).map((message) => ({
        id: String(message.message_id),
        text: message.text,
        buttons: buttonsOf(message).map(({ text }) => text),
        files: message.document ? [{ name: message.document.file_name, data: message.data }] : [],
        pings: pingsOf(message),
        unfurls: !message.document && !message.link_preview_options?.is_disabled,
      })),
    isBusy: ({ address }) => server.hasTyped(address.chat, idsOf(address).threadId),

    failNextSend: (fault) => server.inject({ method: 'sendMessage', ...SEND_FAULTS[fault] }),
    cutConnection: server.outage,
    stallConnection: server.stall,
    revokeToken: server.revokeToken,
    close: server.close,
  };
  return { ...harness, server };
}

/** A running channel, with the stand-in itself at hand. `write` resolves with what the listener got. */
export async function connectTelegram(timing?) {
  const fixture = await connect(() => startHarness(timing));
  const { server } = fixture.harness;
  const push = (message) => server.pushMessage({ userId: USER, chatId: GROUP, ...message });
  const write = (message) => {
    const { message_id, chat } = push(message);
    return fixture.stored({ id: String(message_id), address: at(chat.id) });
  };
  return Object.assign(fixture, { server, push, write });
}
