import { MessageFlags, MessageType } from 'discord.js';
import {
  type Attachment,
  asQuoted,
  type Incoming,
  type IncomingFile,
  type Origin,
  type OtherBot,
  type Quote,
} from '../channel.js';
import { setupCodeIn } from '../setup-code.js';
import { LINK_PREVIEW, lines, mergeQuotes, tagged } from '../visible-text.js';
import { refOf } from './attachments.js';
import { type ChannelInfo, isDm, isThread, type Message, type Post, timeOf } from './payloads.js';
import { bodiesOf, embedsText, type Names, personOf, questionText, quotedText, quoteOf } from './visible.js';

const MENTION = /<@([!&]?)(\d+)>[,:]?\s*/g;
/** A mention of a person, whose id it captures, of a role, or of everyone there. */
const LEADING_MENTION = /^\s*(?:<@!?(\d+)>|<@&\d+>|@(?:everyone|here)\b)/;

/** What a message replies to or forwards, and the previews of its links. */
function quoteIn(message: Message, previews: string, names: Names): Quote | undefined {
  const { referenced_message: replied, message_snapshots: forwards } = message;
  return mergeQuotes([
    ...(replied && forwards.length === 0 ? [quoteOf(replied, names)] : []),
    // Discord does not say who wrote a forwarded message.
    ...forwards.map((forward) => ({ author: 'a forwarded message', text: quotedText(forward.message, names) })),
    ...(previews ? [{ author: LINK_PREVIEW, text: previews }] : []),
  ]);
}

const filesOf = (message: Post): Attachment[] =>
  bodiesOf(message).flatMap(({ attachments, flags }) =>
    attachments.map(({ id, filename, size }) => ({
      ref: refOf(message, id),
      name: filename,
      bytes: size,
      ...(flags & MessageFlags.IsVoiceMessage ? { voice: true } : {}),
    })),
  );

const quotedFiles = ({ referenced_message: replied }: Message, botId: string): IncomingFile[] =>
  replied && replied.author.id !== botId ? filesOf(replied).map(asQuoted) : [];

const isAutomated = ({ author, webhook_id }: Post): boolean => Boolean(author.bot || webhook_id);

const WRITTEN = [MessageType.Default, MessageType.Reply];
/** A bot also posts in answer to its own commands. */
const POSTED = [...WRITTEN, MessageType.ChatInputCommand, MessageType.ContextMenuCommand];

export const isFromPerson = (message: Message): boolean => !isAutomated(message) && WRITTEN.includes(message.type);

export const isFromOtherBot = (message: Message, botId: string): boolean =>
  isAutomated(message) && message.author.id !== botId && POSTED.includes(message.type);

export const botBehind = ({ author, member, webhook_id }: Message): OtherBot => ({
  ids: [...new Set([webhook_id ?? author.id, author.id])],
  name: personOf(author, member).name,
});

/** A thread takes the id of the message that it is opened from, so a message's thread has an id before it exists. */
export function placeOf(channel: ChannelInfo, messageId?: string): Pick<Origin, 'address' | 'place'> {
  const address = { platform: 'discord', chat: channel.id } as const;
  if (isDm(channel)) return { place: 'dm', address };
  if (isThread(channel) && channel.parent_id) {
    return { place: 'thread', address: { ...address, chat: channel.parent_id, thread: channel.id } };
  }
  return { place: 'chat', address: messageId ? { ...address, thread: messageId } : address };
}

/** Autocomplete offers the bot's managed role under the same name as the bot, so that counts too. */
const mentionsOfBot = ({ content }: Message, botId: string, names: Names): RegExpExecArray[] =>
  [...content.matchAll(MENTION)].filter(
    ([, kind, id = '']) => (kind === '&' ? names.role(id)?.tags?.bot_id : id) === botId,
  );

export const addressesBot = (message: Message, botId: string, names: Names): boolean =>
  mentionsOfBot(message, botId, names).length > 0 || message.referenced_message?.author.id === botId;

/** Whether it begins by mentioning someone else, or replies to another person. A reply to an alert is neither. */
function turnsToOthers({ content, author, referenced_message: replied }: Message): boolean {
  const mention = LEADING_MENTION.exec(content);
  if (mention && mention[1] !== author.id) return true;
  return Boolean(replied && !isAutomated(replied) && replied.author.id !== author.id);
}

export function toIncoming(message: Message, channel: ChannelInfo, botId: string, names: Names): Incoming {
  const mentions = mentionsOfBot(message, botId, names);
  const leading = mentions.find(({ index }) => index === 0)?.[0] ?? '';
  const addressed = addressesBot(message, botId, names);
  const text = questionText({ ...message, content: message.content.slice(leading.length) }, names);
  // Only a forum post's first message has the id of the thread that it is in. A set-up code has to stand alone.
  const title = message.id === channel.id && !setupCodeIn(text) ? tagged('post title', channel.name) : '';
  // Only a bot can write an embed. A person's are previews of their links.
  const embeds = embedsText(message, names);
  const [ownEmbeds, previews] = isAutomated(message) ? [embeds, ''] : ['', embeds];
  const quote = quoteIn(message, previews, names);
  return {
    account: botId,
    ...placeOf(channel, message.id),
    author: personOf(message.author, message.member),
    id: message.id,
    sentAt: timeOf(message.id),
    // The title comes last, so that a message that begins with a command still does.
    text: lines(text, ownEmbeds, title),
    addressed,
    ...(mentions.length === 0 && turnsToOthers(message) && { addressesOthers: true }),
    ...(addressed && message.edited_timestamp !== undefined && { edited: true }),
    ...(quote && { quote }),
    files: [...filesOf(message), ...quotedFiles(message, botId)],
  };
}

/** The message whose thread a bot's post belongs to, at the top of a channel: the one that it replies to, or itself. */
export const subjectOf = ({ id, type, referenced_message: replied }: Message): string =>
  type === MessageType.Reply && replied ? replied.id : id;

export function toBotPost(
  message: Message,
  listedId: string,
  channel: ChannelInfo,
  botId: string,
  names: Names,
): Incoming {
  const { edited: _, ...incoming } = toIncoming(message, channel, botId, names);
  return {
    ...incoming,
    ...placeOf(channel, subjectOf(message)),
    author: { ...incoming.author, id: listedId },
    fromBot: message.type === MessageType.Reply ? 'reply' : 'post',
  };
}
