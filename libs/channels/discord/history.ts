import { MessageType, Routes } from 'discord.js';
import { z } from 'zod';
import type { Quote } from '../channel.js';
import { tagged } from '../visible-text.js';
import type { Api } from './api.js';
import type { Directory } from './directory.js';
import { compareIds, identified, isThread, type Message, message, type Post } from './payloads.js';
import { quoteOf } from './visible.js';

export const PAGE_SIZE = 100;

const SPOKEN = [
  MessageType.Default,
  MessageType.Reply,
  MessageType.ChatInputCommand,
  MessageType.ContextMenuCommand,
  MessageType.AutoModerationAction,
  MessageType.PollResult,
];
/** A message of an unforeseen shape keeps its place in the page, as one that says nothing, and hides no other. */
const unreadable = identified.transform(({ id }) =>
  message.parse({ id, type: -1, channel_id: '', author: { id: '', username: '' } }),
);
const page = z.array(message.or(unreadable));

/** The messages next to a given id, oldest first. */
export async function readPage(
  api: Api,
  channelId: string,
  from: { before: string } | { after: string },
): Promise<Message[]> {
  const query = new URLSearchParams({ ...from, limit: String(PAGE_SIZE) });
  const messages = await api.get(Routes.channelMessages(channelId), page, { query });
  return messages.sort((a, b) => compareIds(a.id, b.id));
}

/** A thread's history opens with an empty message that points at the one it was started from. */
function spoken(entry: Message): Post[] {
  if (entry.type === MessageType.ThreadStarterMessage)
    return entry.referenced_message ? [entry.referenced_message] : [];
  return SPOKEN.includes(entry.type) ? [entry] : [];
}

const squeezed = (text: string): string => text.replace(/[\s…]+/g, '');

/** A thread's or forum post's title, unless it only repeats the first message, as Discord's suggestion does. */
async function titleOf(directory: Directory, channelId: string, first?: Quote): Promise<Quote[]> {
  const channel = await directory.fetch(channelId);
  if (!isThread(channel) || !channel.name || squeezed(first?.text ?? '').includes(squeezed(channel.name))) return [];
  return [{ author: 'the thread', text: tagged('title', channel.name) }];
}

/** The last messages before a given one. The title, which a reader always sees, keeps the first of the places. */
export async function readHistory(
  api: Api,
  directory: Directory,
  channelId: string,
  beforeId: string,
  limit: number,
): Promise<Quote[]> {
  const posts: Post[] = [];
  let before: string | undefined = beforeId;
  while (before && posts.length < limit) {
    const messages: Message[] = await readPage(api, channelId, { before });
    posts.unshift(...messages.flatMap(spoken));
    before = messages.length === PAGE_SIZE ? messages[0]?.id : undefined;
  }
  const quotes = posts.map((post) => quoteOf(post, directory));
  const title = await titleOf(directory, channelId, quotes[0]);
  return [...title, ...quotes.slice(Math.max(0, quotes.length + title.length - limit))];
}
