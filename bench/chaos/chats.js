// The three stand-in messengers: what people say in them, and what those people are shown.
import { group } from 'd3-array';
import { alertTitle, notAfresh, notYours } from '../../libs/admission/notices.js';
import { REPEAT_NOTE } from '../../libs/channels/telegram/send.js';
import { OPERATOR, webhookSender } from '../../libs/core/principal.js';
import {
  EXPIRED,
  HELD,
  MEANWHILE,
  needsApproval,
  needsSettlement,
  PROVIDER_SLOW,
  pausedFor,
  REJECTED,
  STOPPED,
} from '../../libs/turns/notices.js';
import { PLATFORMS, startMessenger } from '../../test/support/messengers.js';
import { fromStandIn } from './clock.js';
import { watchDesks } from './desks.js';
import { draftIn, KINDS, requestFor, stretchesIn } from './kinds.js';
import { WEBHOOK_ENV } from './sender.js';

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
const opening = (text) =>
  text
    .slice(0, 100)
    .replace(/[^a-z]/gi, '')
    .slice(0, 20);
const notices = (type, texts) => texts.map((text) => [opening(text), type]);
const NOTICES = [
  ...notices('cancelled', [STOPPED.user_cancelled]),
  ...notices('internal_error', [STOPPED.internal_error]),
  ...notices('provider_error', [STOPPED.provider_error]),
  ...notices('slow', [PROVIDER_SLOW]),
  ...notices('ending', [...Object.values(STOPPED), REJECTED, EXPIRED]),
  ...notices('waiting', [HELD, needsApproval('world'), needsSettlement('world')]),
  ...notices('meanwhile', [MEANWHILE]),
  ...notices('paused', [pausedFor('\n').split('\n')[0]]),
  ...notices('refused', [notYours('\n').split('\n')[0], notAfresh('')]),
];
const PREFACE = /^(Schedule|About the earlier message) .*\n/;
function typeOf(notice) {
  const letters = opening(notice);
  return NOTICES.find(([start]) => letters.startsWith(start))?.[1] ?? 'other';
}

function lineOf({ text: whole, at }) {
  const text = whole.replace(REPEAT_NOTE, '').trim();
  const draft = draftIn(text);
  const stretches = stretchesIn(text);
  return {
    type: draft ? 'answer' : stretches.length > 0 ? 'page' : typeOf(text.replace(PREFACE, '')),
    text: text.slice(0, 300),
    draft: draft?.id,
    answers: draft?.answers,
    stretches,
    marked: text !== whole.trim(),
    at: fromStandIn(at),
  };
}

const indexOf = (posts) => ({
  byText: group(posts, ({ text }) => text),
  byThread: group(posts, ({ thread }) => thread),
});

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

  function webhookFor(alert) {
    const { platform } = alert;
    const chat = platform === 'telegram' ? `telegram:${telegramChatOf(alert)}` : messengers[platform].binding.chat;
    return [alert.webhook, { chat, prompt: 'Look into it.', secretEnv: Object.keys(WEBHOOK_ENV)[0], thread: '/group' }];
  }

  return {
    messengers,
    webhooks: Object.fromEntries(messages.filter(({ webhook }) => webhook).map(webhookFor)),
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
      const conversation = conversations.get(message.conversation);
      conversation.asked.push(message.id);
      conversation.isHuge ||= KINDS[message.kind].isHuge;
    },
    /** An alert is owed an outcome in a thread that Agate has yet to open. */
    expect(alert) {
      const { id, platform, conversation, webhook } = alert;
      senders[id] = webhookSender(webhook).id;
      const place = platform === 'telegram' ? telegramChatOf(alert) : webhook;
      if (!conversations.has(conversation)) conversations.set(conversation, { platform, place, webhook, asked: [] });
      conversations.get(conversation).asked.push(id);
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
      const [slack, discord] = [messengers.slack, messengers.discord].map(({ server }) => indexOf(server.messages()));
      return [...conversations.values()].map((conversation) => {
        const { platform, place, webhook } = conversation;
        const inChat = platform === 'telegram' ? messengers.telegram.shown(place) : undefined;
        const { byText, byThread } = inChat ? indexOf(inChat) : { slack, discord }[platform];
        const titles = webhook && (byText.get(alertTitle(webhook, 'drill')) ?? []);
        const places = titles?.map(({ id }) => id) ?? [place];
        const shown = inChat ?? places.flatMap((each) => byThread.get(each) ?? []);
        return { ...conversation, titles: titles?.length, shown: shown.map(lineOf) };
      });
    },

    desks: watchDesks(messengers),
    close: () => Promise.all(all.map(({ server }) => server.close())),
  };
}
