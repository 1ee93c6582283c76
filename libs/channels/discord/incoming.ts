import { MessageFlags, MessageType } from 'discord.js';
import type { Person } from '../../core/address.js';
import { type Attachment, asQuoted, type Incoming, type IncomingFile, type Origin, type Quote } from '../channel.js';
import type { Directory } from './directory.js';
import {
  type Body,
  type ChannelInfo,
  type Embed,
  isDm,
  isThread,
  type Message,
  type Post,
  timeOf,
  type User,
} from './payloads.js';

type Names = Pick<Directory, 'role' | 'known'>;

const MARKUP =
  /<(?:@!?(?<user>\d+)|@&(?<role>\d+)|#(?<channel>\d+)|a?(?<emoji>:\w+:)\d+|t:(?<seconds>-?\d{1,12})(?::\w)?|(?<command>\/[-\p{L}\p{N}_ ]+):\d+)>/gu;
const MENTION = /<@([!&]?)(\d+)>[,:]?\s*/g;

export const personOf = (user: User, member?: { nick?: string | null }): Person => ({
  id: user.id,
  name: member?.nick ?? user.global_name ?? user.username,
});

/** Turns Discord's markup for users, roles, channels, emoji, times and commands into what a reader sees. */
export function readable(content: string, users: Body['mentions'], names: Names): string {
  return content.replace(MARKUP, (_, ...groups: (string | undefined)[]) => {
    const [userId, roleId, channelId, emoji, seconds, command = ''] = groups;
    if (userId) {
      const user = users.find(({ id }) => id === userId);
      return `@${user ? personOf(user, user.member).name : userId}`;
    }
    if (roleId) return `@${names.role(roleId)?.name ?? roleId}`;
    if (channelId) return `#${names.known(channelId)?.name ?? channelId}`;
    if (seconds) return new Date(Number(seconds) * 1000).toISOString();
    return emoji ?? command;
  });
}

const lines = (...texts: (string | undefined)[]): string => texts.filter(Boolean).join('\n');

const textOf = ({ content, mentions, sticker_items }: Body, names: Names): string =>
  lines(readable(content, mentions, names), ...sticker_items.map(({ name }) => `[sticker: ${name}]`));

const embedText = ({ title, description, fields }: Embed): string =>
  lines(title, description, ...fields.map(({ name, value }) => [name, value].filter(Boolean).join(': ')));

/** Alerts from other bots, which people often ask about, tend to be all embed. */
const quotedText = (body: Body, names: Names): string =>
  lines(
    textOf(body, names),
    ...body.embeds.map((embed) => readable(embedText(embed), body.mentions, names)),
    ...body.attachments.map(({ filename }) => `[file: ${filename}]`),
  );

/** The message itself, and what it forwards. */
export const bodiesOf = (post: Post): Body[] => [post, ...post.message_snapshots.map(({ message }) => message)];

export const quoteOf = (post: Post, names: Names): Quote => ({
  author: personOf(post.author, post.member).name,
  text: lines(...bodiesOf(post).map((body) => quotedText(body, names))),
});

function quoteIn(
  { referenced_message: replied, message_snapshots: [forward] }: Message,
  names: Names,
): Quote | undefined {
  // Discord does not say who wrote a forwarded message.
  if (forward) return { author: 'a forwarded message', text: quotedText(forward.message, names) };
  return replied ? quoteOf(replied, names) : undefined;
}

const filesOf = (message: Post): Attachment[] =>
  bodiesOf(message).flatMap(({ attachments, flags }) =>
    attachments.map(({ id, filename, size }) => ({
      ref: `${message.channel_id}/${message.id}/${id}`,
      name: filename,
      bytes: size,
      ...(flags & MessageFlags.IsVoiceMessage ? { voice: true } : {}),
    })),
  );

const quotedFiles = ({ referenced_message: replied }: Message, botId: string): IncomingFile[] =>
  replied && replied.author.id !== botId ? filesOf(replied).map(asQuoted) : [];

export const isFromPerson = ({ type, author, webhook_id }: Message): boolean =>
  !author.bot && !webhook_id && (type === MessageType.Default || type === MessageType.Reply);

/** A thread takes the id of the message that it is opened from, so a message's thread has an id before it exists. */
export function placeOf(channel: ChannelInfo, messageId?: string): Pick<Origin, 'address' | 'place'> {
  const address = { platform: 'discord', chat: channel.id } as const;
  if (isDm(channel)) return { place: 'dm', address };
  if (isThread(channel) && channel.parent_id) {
    return { place: 'thread', address: { ...address, chat: channel.parent_id, thread: channel.id } };
  }
  return { place: 'chat', address: messageId ? { ...address, thread: messageId } : address };
}

export function toIncoming(message: Message, channel: ChannelInfo, botId: string, names: Names): Incoming {
  // Autocomplete offers the bot's managed role under the same name as the bot.
  const mentions = [...message.content.matchAll(MENTION)].filter(
    ([, kind, id = '']) => (kind === '&' ? names.role(id)?.tags?.bot_id : id) === botId,
  );
  const leading = mentions.find(({ index }) => index === 0)?.[0] ?? '';
  const quote = quoteIn(message, names);
  return {
    account: botId,
    ...placeOf(channel, message.id),
    author: personOf(message.author, message.member),
    id: message.id,
    sentAt: timeOf(message.id),
    text: textOf({ ...message, content: message.content.slice(leading.length) }, names),
    addressed: mentions.length > 0 || message.referenced_message?.author.id === botId,
    ...(quote && { quote }),
    files: [...filesOf(message), ...quotedFiles(message, botId)],
  };
}
