// The three stand-in messengers: what people say in them, and what those people are shown.
import { group } from 'd3-array';
import { notAfresh, notYours } from '../../libs/admission/notices.js';
import { REPEAT_NOTE } from '../../libs/channels/telegram/send.js';
import { OPERATOR } from '../../libs/core/principal.js';
import {
  EXPIRED,
  HELD,
  MEANWHILE,
  needsApproval,
  needsSettlement,
  pausedFor,
  REJECTED,
  STOPPED,
} from '../../libs/turns/notices.js';
import { PLATFORMS, startMessenger } from '../../test/support/messengers.js';
import { fromStandIn } from './clock.js';
import { draftIn, requestFor } from './kinds.js';

const FIRST_TELEGRAM_USER = 200_000;
const FIRST_TELEGRAM_GROUP = -2_000_000;
const FIRST_SCHEDULE_CHAT = 900_000_000;

/** The id of one of a conversation's people. None of them is a reviewer. */
const USER_IDS = {
  slack: ({ person }) => `U000000010${person}`,
  discord: ({ person }) => `30000000000000010${person}`,
  telegram: ({ person, conversation }) => FIRST_TELEGRAM_USER + 10 * conversation + person,
};
const telegramChatOf = (message) =>
  message.isShared ? FIRST_TELEGRAM_GROUP - message.conversation : USER_IDS.telegram(message);

/** Each messenger escapes punctuation in its own way. */
const opening = (text) => text.replace(/[^a-z]/gi, '').slice(0, 20);
const notices = (type, texts) => texts.map((text) => [opening(text), type]);
const NOTICES = [
  ...notices('cancelled', [STOPPED.user_cancelled]),
  ...notices('ending', [...Object.values(STOPPED), REJECTED, EXPIRED]),
  ...notices('waiting', [HELD, needsApproval('world'), needsSettlement('world')]),
  ...notices('meanwhile', [MEANWHILE]),
  ...notices('paused', [pausedFor('\n').split('\n')[0]]),
  ...notices('refused', [notYours('\n').split('\n')[0], notAfresh('')]),
];
const PREFACE = /^(Schedule|About the earlier message) .*\n/;
const typeOf = (notice) => NOTICES.find(([start]) => opening(notice).startsWith(start))?.[1] ?? 'other';

function lineOf({ text: whole, at }) {
  const text = whole.replace(REPEAT_NOTE, '').trim();
  const draft = draftIn(text);
  const type = draft ? 'answer' : typeOf(text.replace(PREFACE, ''));
  return { type, text, draft: draft?.id, answers: draft?.answers, marked: text !== whole.trim(), at: fromStandIn(at) };
}

export async function startChats({ messages }) {
  const messengers = Object.fromEntries(
    await Promise.all(PLATFORMS.map(async (platform) => [platform, await startMessenger(platform)])),
  );
  const all = Object.values(messengers);
  const conversations = new Map();
  const senders = {};
  const groups = new Set(
    messages.filter(({ platform, isShared }) => platform === 'telegram' && isShared).map(telegramChatOf),
  );
  const bind = (chat, { review }) => ({ chat, users: '*', review });

  /** Writes in a conversation, which it opens if need be. Someone who is alone with the bot mentions it only once. */
  function write(message, text) {
    const { platform, conversation, isShared } = message;
    const { server } = messengers[platform];
    const user = USER_IDS[platform](message);
    let { place } = conversations.get(conversation) ?? {};
    if (platform === 'telegram') {
      place = telegramChatOf(message);
      server.pushMessage({ userId: user, chatId: place, text: isShared ? `@${server.bot.username} ${text}` : text });
    } else if (place) server.say({ user, thread: place, text, mention: isShared });
    else place = messengers[platform].open(text, user);
    if (!conversations.has(conversation)) conversations.set(conversation, { platform, place, asked: [] });
    return String(user);
  }

  return {
    messengers,
    env: Object.assign({}, ...all.map(({ env }) => env)),
    bindings: [
      ...all.map((messenger) => bind(messenger.binding.chat, messenger)),
      ...[...groups].map((id) => bind(`telegram:${id}`, messengers.telegram)),
    ],
    /** The id of each message's sender. */
    senders,
    connected: () => all.every(({ server }) => server.connected()),

    say(message) {
      senders[message.id] = write(message, requestFor(message));
      conversations.get(message.conversation).asked.push(message.id);
    },
    command: (command) => write(command, command.text),

    /** A chat of its own for a schedule, which is then owed one outcome there. */
    chatFor(request) {
      const place = FIRST_SCHEDULE_CHAT + conversations.size;
      conversations.set(request.id, { platform: 'telegram', place, asked: [request.id] });
      senders[request.id] = OPERATOR.id;
      return { platform: 'telegram', chat: String(place) };
    },

    conversations() {
      const threadsOf = (platform) => group(messengers[platform].server.messages(), ({ thread }) => thread);
      const threads = { slack: threadsOf('slack'), discord: threadsOf('discord') };
      return [...conversations.values()].map(({ platform, place, asked }) => {
        const shown = platform === 'telegram' ? messengers.telegram.shown(place) : threads[platform].get(place);
        return { platform, place, asked, shown: (shown ?? []).map(lineOf) };
      });
    },

    /** Every card at every desk. One without a `review` is the card that a judge's outage shares. */
    cards() {
      // An edit takes the mark off a repeat, so it is read from the call that sent it.
      const { server, review } = messengers.telegram;
      const repeats = server.calls
        .filter(({ method, params }) => method === 'sendMessage' && params.text.startsWith(REPEAT_NOTE))
        .filter(({ params }) => review.chat === `telegram:${params.chat_id}`)
        .map(({ response }) => response?.result?.message_id);
      return PLATFORMS.flatMap((platform) =>
        messengers[platform].desk().map((message) => ({
          platform,
          message,
          review: /Review ([0-9a-f]+)/.exec(message.text)?.[1],
          about: /\bm\d+\b/.exec(message.text)?.[0],
          marked: repeats.includes(message.id),
        })),
      );
    },
    close: () => Promise.all(all.map(({ server }) => server.close())),
  };
}
