import type { z } from 'zod';
import { type Address, PLATFORMS, type Platform } from '../core/address.js';
import { refuse, text } from './fields.js';
import { suggest } from './problems.js';

export const HOW_TO_FIND_IDS = 'See "Finding ids" in docs/configuration.md.';

type Kind = 'chat' | 'thread' | 'user';

const SNOWFLAKE = /^[1-9]\d{0,19}$/;

const SHAPES: Record<Platform, Record<Kind, RegExp>> = {
  // Capitals alone don't make an id: GENERAL is a name.
  slack: {
    chat: /^[CGD](?=.*\d|.{8})[A-Z\d]{1,20}$/,
    thread: /^\d+\.\d{6}$/,
    user: /^[UW](?=.*\d|.{8})[A-Z\d]{1,20}$/,
  },
  discord: { chat: SNOWFLAKE, thread: SNOWFLAKE, user: SNOWFLAKE },
  telegram: { chat: /^-?[1-9]\d{0,15}$/, thread: /^[1-9]\d{0,15}$/, user: /^[1-9]\d{0,15}$/ },
};

const WHERE: Record<Platform, Record<Kind, string>> = {
  slack: {
    chat: 'In Slack, click the channel name: the id, such as C0123ABCD, is at the foot of About. Write it in capitals.',
    thread: "In Slack, copy the link to the thread's first message: p1700000000123456 in it is 1700000000.123456.",
    user: 'In Slack, open the profile and choose ⋮, then Copy member ID, such as U0123ABCD. Write it in capitals.',
  },
  discord: {
    chat: 'In Discord, turn on Developer Mode, right-click the channel and choose Copy Channel ID.',
    thread: 'In Discord, turn on Developer Mode, right-click the thread and choose Copy Thread ID.',
    user: 'In Discord, turn on Developer Mode, right-click the person and choose Copy User ID.',
  },
  telegram: {
    chat: 'In Telegram, copy the link to a message: t.me/c/1234567890/5 is in chat -1001234567890. Or open the chat in web.telegram.org/a, whose address ends with the id.',
    thread: 'In Telegram, copy the link to the topic: t.me/c/1234567890/7 is topic 7.',
    user: 'Open a chat with the person in web.telegram.org/a, whose address ends with their id.',
  },
};

/** `c0123` can only be a Slack id, whereas `design2024` may be a name and is left to be refused. */
const capitalised = (typed: string): string => (/^[a-z]\d/i.test(typed) ? typed.toUpperCase() : typed);

function complaint(platform: Platform, kind: Kind, id: string): string {
  if (/^[^,;\s]+[,;\s]+\S*\d/.test(id)) return 'This looks like several ids in one value. A list is written [A, B].';
  const rounded = /^-?\d[\d.]*e\+?\d+$/i.test(id);
  const cause = rounded
    ? 'This id was rounded, as spreadsheets do'
    : `Not a ${platform} ${kind} id, and a name cannot stand for one`;
  return `${cause}. ${WHERE[platform][kind]}`;
}

export function parseId(
  platform: Platform,
  kind: Kind,
  typed: string,
  context: z.RefinementCtx,
  path: PropertyKey[] = [],
): string {
  const id = capitalised(typed);
  return SHAPES[platform][kind].test(id) ? id : refuse(context, complaint(platform, kind, id), path);
}

const FORM = 'PLATFORM:CHAT_ID, such as slack:C0123ABCD';

/** `PLATFORM:dm`, `PLATFORM:CHAT_ID` or `PLATFORM:CHAT_ID/THREAD_ID`. */
export const address: z.ZodType<Address> = text(FORM).transform((typed, context) => {
  const [, prefix, rest] = /^(\w+)\s*:(?!\/\/)\s*(.*)$/.exec(typed) ?? [];
  if (prefix === undefined || rest === undefined) return refuse(context, `Write ${FORM}. ${HOW_TO_FIND_IDS}`);
  const platform = PLATFORMS.find((name) => name === prefix.toLowerCase());
  if (platform === undefined) return refuse(context, `Unknown platform. ${suggest(prefix, PLATFORMS)}`);
  if (rest.toLowerCase() === 'dm') return { platform, chat: 'dm' };

  const [chatId = '', ...threadParts] = rest.split('/');
  const chat = parseId(platform, 'chat', chatId, context);
  if (threadParts.length === 0) return { platform, chat };
  const thread = parseId(platform, 'thread', threadParts.join('/'), context);
  // Links call a Telegram forum's General topic 1, but the API takes no id for it.
  return platform === 'telegram' && thread === '1' ? { platform, chat } : { platform, chat, thread };
});
