import type { WebClient } from '@slack/web-api';
import type { Address } from '../../core/address.js';
import type { Quote } from '../channel.js';
import { messagesIn } from './api.js';
import { personBehind } from './authors.js';
import { flattenMessage } from './flatten.js';
import { addressOf, isDm, isTombstone } from './incoming.js';
import type { Names } from './names.js';
import { readable } from './readable.js';
import type { Message } from './wire.js';

/** How many of a DM's messages are read before the one that a thread hangs from. */
const MAX_BEFORE_ROOT = 20;

/** Slack's placeholder at the head of a new chat with an agent. Such a chat follows from nothing. */
const opensNewChat = ({ subtype }: Message): boolean => subtype === 'assistant_app_thread';

/** Bots are quoted too, attachments and all: a thread often starts with an alert. */
async function toQuote(message: Message, names: Names): Promise<Quote> {
  const { user, bot_profile, username } = message;
  const botName = (await personBehind(message, names)) ? undefined : (bot_profile?.name ?? username);
  const [author, text] = await Promise.all([
    botName ?? (user ? names.user(user) : 'someone'),
    readable(flattenMessage(message), names),
  ]);
  return { author, text };
}

async function lastInThread(web: WebClient, thread: Address, beforeTs: string, limit: number): Promise<Message[]> {
  const last: Message[] = [];
  let seenTs = 0;
  for await (const message of messagesIn(web, thread, { latest: beforeTs })) {
    const ts = Number(message.ts);
    if (ts <= seenTs || ts >= Number(beforeTs) || isTombstone(message)) continue;
    seenTs = ts;
    if (last.push(message) > limit) last.shift();
  }
  return last;
}

async function lastInChat(web: WebClient, chat: string, beforeTs: string, limit: number): Promise<Message[]> {
  const last: Message[] = [];
  for await (const message of messagesIn(web, addressOf(chat), { latest: beforeTs })) {
    if (Number(message.ts) >= Number(beforeTs) || isTombstone(message)) continue;
    if (last.unshift(message) === limit) break;
  }
  return last;
}

/** A thread in a DM branches from the DM's own conversation, so what came before its root is read too. */
export async function readHistory(
  web: WebClient,
  names: Names,
  thread: Address,
  beforeTs: string,
  limit: number,
): Promise<Quote[]> {
  const { chat, thread: rootTs } = thread;
  if (!rootTs || rootTs === beforeTs) return [];
  const inThread = await lastInThread(web, thread, beforeTs, limit);
  const room = isDm(chat) && !inThread.some(opensNewChat) ? Math.min(limit - inThread.length, MAX_BEFORE_ROOT) : 0;
  const beforeRoot = room > 0 ? await lastInChat(web, chat, rootTs, room) : [];
  const said = [...beforeRoot, ...inThread].filter((message) => !opensNewChat(message));
  return Promise.all(said.map((message) => toQuote(message, names)));
}
