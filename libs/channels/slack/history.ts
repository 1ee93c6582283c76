import type { WebClient } from '@slack/web-api';
import type { Address } from '../../core/address.js';
import type { Quote } from '../channel.js';
import { messagesIn } from './api.js';
import { flatten, flattenAttachment } from './flatten.js';
import type { Names } from './names.js';
import { readable } from './readable.js';
import type { Message } from './wire.js';

/** Bots are quoted too, attachments and all: a thread often starts with an alert. */
async function toQuote(message: Message, names: Names): Promise<Quote> {
  const { user, bot_profile, username, text, blocks, attachments = [], files = [] } = message;
  const lines = [
    flatten(text, blocks),
    ...attachments.map(flattenAttachment),
    ...files.map(({ id, name = id }) => `[file: ${name}]`),
  ];
  const [author, written] = await Promise.all([
    bot_profile?.name ?? username ?? (user ? names.user(user) : 'someone'),
    readable(lines.filter(Boolean).join('\n'), names),
  ]);
  return { author, text: written };
}

export async function readHistory(
  web: WebClient,
  names: Names,
  thread: Address,
  beforeTs: string,
  limit: number,
): Promise<Quote[]> {
  if (!thread.thread || thread.thread === beforeTs) return [];
  const last: Message[] = [];
  let seenTs = 0;
  for await (const message of messagesIn(web, thread, { latest: beforeTs })) {
    const ts = Number(message.ts);
    if (ts <= seenTs || ts >= Number(beforeTs) || message.subtype === 'tombstone') continue;
    seenTs = ts;
    if (last.push(message) > limit) last.shift();
  }
  return Promise.all(last.map((message) => toQuote(message, names)));
}
