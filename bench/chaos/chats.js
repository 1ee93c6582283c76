// The three stand-in messengers: what people say in them, and what those people are shown.
import { group } from 'd3-array';
import { REPEAT_NOTE } from '../../libs/channels/telegram/send.js';
import {
  EXPIRED,
  HELD,
  MEANWHILE,
  needsApproval,
  needsSettlement,
  REJECTED,
  STOPPED,
} from '../../libs/turns/notices.js';
import { PLATFORMS, startMessenger } from '../../test/support/messengers.js';
import { fromStandIn } from './clock.js';
import { draftIn, requestFor } from './kinds.js';

const FIRST_TELEGRAM_USER = 200_000;
const FIRST_SCHEDULE_CHAT = 900_000_000;

/** Each messenger escapes punctuation in its own way. */
const opening = (text) => text.replace(/[^a-z]/gi, '').slice(0, 20);
const notices = (type, texts) => texts.map((text) => [opening(text), type]);
const NOTICES = new Map([
  ...notices('ending', [...Object.values(STOPPED), REJECTED, EXPIRED]),
  ...notices('waiting', [HELD, needsApproval('world'), needsSettlement('world')]),
  ...notices('meanwhile', [MEANWHILE]),
]);

function lineOf({ text: whole, at }) {
  const text = whole.replace(REPEAT_NOTE, '').trim();
  const draft = draftIn(text);
  const type = draft ? 'answer' : (NOTICES.get(opening(text.replace(/^Schedule .*\n/, ''))) ?? 'other');
  return { type, text, draft: draft?.id, answers: draft?.answers, marked: text !== whole.trim(), at: fromStandIn(at) };
}

export async function startChats() {
  const messengers = Object.fromEntries(
    await Promise.all(PLATFORMS.map(async (platform) => [platform, await startMessenger(platform)])),
  );
  const all = Object.values(messengers);
  const conversations = new Map();

  return {
    messengers,
    env: Object.assign({}, ...all.map(({ env }) => env)),
    bindings: all.map(({ binding, review }) => ({ chat: binding.chat, users: '*', review })),
    connected: () => all.every(({ server }) => server.connected()),

    /** Only a conversation's first message mentions the bot. */
    say(message) {
      const { id, platform, conversation } = message;
      const known = conversations.get(conversation);
      if (known) {
        known.asked.push(id);
        return messengers[platform].say(known.place, requestFor(message));
      }
      const user = platform === 'telegram' ? FIRST_TELEGRAM_USER + conversation : undefined;
      const place = messengers[platform].open(requestFor(message), user);
      conversations.set(conversation, { platform, place, asked: [id] });
    },

    /** A chat of its own for a schedule, which is then owed one outcome there. */
    chatFor(request) {
      const place = FIRST_SCHEDULE_CHAT + conversations.size;
      conversations.set(request.id, { platform: 'telegram', place, asked: [request.id] });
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
