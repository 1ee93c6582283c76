import { asQuoted, COMMANDS, type Incoming, type IncomingFile, type Quote } from '../channel.js';
import { filesOf, textOf, writtenIn } from './content.js';
import {
  addressOf,
  type Bot,
  type Entity,
  type Message,
  type MessageOrigin,
  nameOf,
  type Post,
  personOf,
  type User,
} from './update.js';

const COMMAND = /^\/(\w+)(?:@(\w+))?(?:\s+|$)/;

/** Nobody, for a bot, a linked channel or an anonymous administrator. */
export const senderOf = ({ from, sender_chat }: Message): User | undefined =>
  from?.is_bot || sender_chat ? undefined : from;

/** Nothing, unless a person wrote it. */
export function toIncoming(message: Message, bot: Bot): Incoming | undefined {
  const sender = senderOf(message);
  const files = filesOf(message);
  if (!sender || (files.length === 0 && !textOf(message))) return undefined;
  const address = addressOf(message);
  const groupPlace = address.thread ? 'thread' : 'chat';
  return {
    account: String(bot.id),
    address,
    place: message.chat.type === 'private' ? 'dm' : groupPlace,
    author: personOf(sender),
    id: String(message.message_id),
    sentAt: new Date(message.date * 1000),
    ...read(message, bot),
    quote: quoteOf(message),
    files: [...files, ...quotedFiles(message, bot)],
    inAlbum: message.media_group_id === undefined ? undefined : true,
  };
}

function read(message: Message, bot: Bot): Pick<Incoming, 'text' | 'addressed'> {
  // Someone else wrote a forwarded message, so its commands and mentions are not the sender's.
  if (message.forward_origin) {
    return {
      text: `[Forwarded from ${authorOf(message.forward_origin)}]\n${textOf(message)}`.trim(),
      addressed: false,
    };
  }
  const written = writtenIn(message);
  const mentions = written.entities.filter((entity) => mentionsBot(written.text, entity, bot));
  const leading = mentions.find(({ offset }) => offset === 0);
  const text = leading ? textOf(message, leading.length).replace(/^[,:]?\s*/, '') : textOf(message);
  const isCalled = mentions.length > 0 || repliedTo(message)?.from?.id === bot.id;

  const [typed, name, target] = COMMAND.exec(text) ?? [];
  if (!typed || !name) return { text, addressed: isCalled };
  if (target && !isUsername(target, bot)) return { text, addressed: false };
  const own = ownCommand(name.toLowerCase(), text.slice(typed.length));
  // Any other `/word` may be a path, or a command for another bot.
  return own ? { text: own, addressed: true } : { text, addressed: isCalled || target !== undefined };
}

/** One of Agate's commands, as it is typed on every messenger. */
function ownCommand(name: string, rest: string): string | undefined {
  if (name === 'start') return '!help';
  // It takes no words, so "/console is down" is ordinary talk.
  if (name === 'console' && rest) return undefined;
  return Object.hasOwn(COMMANDS, name) ? `!${name} ${rest}`.trimEnd() : undefined;
}

const isUsername = (name: string, bot: Bot): boolean => name.toLowerCase() === bot.username.toLowerCase();

const mentionsBot = (text: string, { type, offset, length, user }: Entity, bot: Bot): boolean =>
  type === 'mention' ? isUsername(text.slice(offset + 1, offset + length), bot) : user?.id === bot.id;

/** In a topic, a message that replies to nothing is delivered as a reply to the topic's creation. */
const repliedTo = ({ reply_to_message: parent }: Message): Post | undefined =>
  parent?.forum_topic_created ? undefined : parent;

function quotedFiles(message: Message, bot: Bot): IncomingFile[] {
  const parent = repliedTo(message);
  // Every item of an album replies to the same message, so only the one with the caption brings its file.
  if (message.media_group_id && !message.caption) return [];
  return parent && parent.from?.id !== bot.id ? filesOf(parent).map(asQuoted) : [];
}

function quoteOf(message: Message): Quote | undefined {
  const { quote, external_reply } = message;
  if (quote && external_reply) return { author: authorOf(external_reply.origin), text: quote.text };
  const parent = repliedTo(message);
  if (!parent) return undefined;
  const whole = [...filesOf(parent).map(({ name }) => `[File: ${name}]`), textOf(parent)].join('\n').trim();
  const author = authorOf(parent.forward_origin ?? { sender_chat: parent.sender_chat, sender_user: parent.from });
  const text = quote?.text ?? whole;
  return text ? { author, text } : undefined;
}

const authorOf = ({ sender_user, sender_user_name, sender_chat, chat }: MessageOrigin): string =>
  (sender_chat ?? chat)?.title ?? (sender_user ? nameOf(sender_user) : sender_user_name) ?? 'someone';
