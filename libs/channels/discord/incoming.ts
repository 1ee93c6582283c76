import { MessageFlags, MessageType } from 'discord.js';
import { type Attachment, asQuoted, type Incoming, type IncomingFile, type Origin, type Quote } from '../channel.js';
import { setupCodeIn } from '../setup-code.js';
import { LINK_PREVIEW, lines, mergeQuotes, tagged } from '../visible-text.js';
import { refOf } from './attachments.js';
import { type ChannelInfo, isDm, isThread, type Message, type Post, timeOf } from './payloads.js';
import { bodiesOf, embedsText, type Names, personOf, questionText, quotedText, quoteOf } from './visible.js';

const MENTION = /<@([!&]?)(\d+)>[,:]?\s*/g;
/** A mention of a person, whose id it captures, of a role, or of everyone there. */
const LEADING_MENTION = /^\s*(?:<@!?(\d+)>|<@&\d+>|@(?:everyone|here)\b)/;

/** What a message replies to or forwards, and the previews of its links. */
function quoteIn(message: Message, names: Names): Quote | undefined {
  const { referenced_message: replied, message_snapshots: forwards } = message;
  const previews = embedsText(message, names);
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
  return Boolean(replied && !replied.author.bot && !replied.webhook_id && replied.author.id !== author.id);
}

export function toIncoming(message: Message, channel: ChannelInfo, botId: string, names: Names): Incoming {
  const mentions = mentionsOfBot(message, botId, names);
  const leading = mentions.find(({ index }) => index === 0)?.[0] ?? '';
  const addressed = addressesBot(message, botId, names);
  const text = questionText({ ...message, content: message.content.slice(leading.length) }, names);
  // Only a forum post's first message has the id of the thread that it is in. A set-up code has to stand alone.
  const title = message.id === channel.id && !setupCodeIn(text) ? tagged('post title', channel.name) : '';
  const quote = quoteIn(message, names);
  return {
    account: botId,
    ...placeOf(channel, message.id),
    author: personOf(message.author, message.member),
    id: message.id,
    sentAt: timeOf(message.id),
    // The title comes last, so that a message that begins with a command still does.
    text: lines(text, title),
    addressed,
    ...(mentions.length === 0 && turnsToOthers(message) && { addressesOthers: true }),
    ...(addressed && message.edited_timestamp !== undefined && { edited: true }),
    ...(quote && { quote }),
    files: [...filesOf(message), ...quotedFiles(message, botId)],
  };
}
