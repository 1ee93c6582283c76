import { COMMANDS, type Incoming, type Listener, type Origin } from '../channel.js';
import { textOf, writtenIn } from './content.js';
import { filesOf } from './files.js';
import { quotedFiles, quoteOf } from './quote.js';
import { richMentions, richText } from './rich.js';
import { addressOf, authorOf, type Bot, botBehind, type Message, personOf, repliedTo, senderOf } from './update.js';

const COMMAND = /^\/(\w+)(?:@(\w+))?(?:\s+|$)/;

interface Mention {
  /** As it is shown: `@name`, or the name of a person who has no username. */
  label: string;
  /** Set where the label is not a username. */
  userId?: number;
  /** Whether the message begins with it. */
  leads: boolean;
}

function locate(message: Message): Pick<Origin, 'address' | 'place'> {
  const address = addressOf(message);
  const groupPlace = address.thread ? 'thread' : 'chat';
  return { address, place: message.chat.type === 'private' ? 'dm' : groupPlace };
}

/** What is read in the same way whoever wrote it. Nothing, for a service message. */
function contentOf(message: Message, bot: Bot): Omit<Incoming, 'author' | 'text' | 'addressed'> | undefined {
  const files = filesOf(message, message.message_id);
  if (files.length === 0 && !textOf(message)) return undefined;
  return {
    account: String(bot.id),
    ...locate(message),
    id: String(message.message_id),
    sentAt: new Date(message.date * 1000),
    repliesTo: repliedTo(message)?.from?.id === bot.id ? String(repliedTo(message)?.message_id) : undefined,
    quote: quoteOf(message),
    files: [...files, ...quotedFiles(message, bot)],
    inAlbum: message.media_group_id === undefined ? undefined : true,
  };
}

/** Nothing, unless a person wrote it. */
export function toIncoming(message: Message, bot: Bot): Incoming | undefined {
  const sender = senderOf(message);
  const content = sender && contentOf(message, bot);
  return content && { ...content, author: personOf(sender), ...read(message, bot) };
}

/** Nothing, unless a listed bot or channel posted it. Its text stays as it is, since it gives no commands. */
export function toBotPost(message: Message, bot: Bot, listener: Pick<Listener, 'listedAs'>): Incoming | undefined {
  const other = botBehind(message, bot);
  const id = other && listener.listedAs(other, locate(message));
  const content = id === undefined ? undefined : contentOf(message, bot);
  if (!other || id === undefined || !content) return undefined;
  const fromBot = repliedTo(message) ? 'reply' : 'post';
  return { ...content, author: { id, name: other.name }, fromBot, text: textOf(message), addressed: false };
}

function read(message: Message, bot: Bot): Pick<Incoming, 'text' | 'addressed' | 'addressesOthers'> {
  // Someone else wrote a forwarded message, so its commands and mentions are not the sender's.
  if (message.forward_origin) {
    return {
      text: `[Forwarded from ${authorOf(message.forward_origin)}]\n${textOf(message)}`.trim(),
      addressed: false,
    };
  }
  const mentions = mentionsIn(message);
  const ofBot = mentions.filter(({ label, userId }) => (userId ? userId === bot.id : isUsername(label.slice(1), bot)));
  const leading = ofBot.find(({ leads }) => leads);
  const text = leading ? textAfter(leading, message) : textOf(message);

  const [typed = '', name, target] = COMMAND.exec(text) ?? [];
  if (target && !isUsername(target, bot)) return { text, addressed: false, addressesOthers: true };
  const own = name && ownCommand(name.toLowerCase(), text.slice(typed.length));
  if (own) return { text: own, addressed: true };
  // Any other `/word` may be a path, or a command for another bot, so it counts only with the bot's name.
  if (target || ofBot.length > 0 || repliedTo(message)?.from?.id === bot.id) return { text, addressed: true };
  const isForOthers = mentions.some(({ leads }) => leads) || repliesToAnotherPerson(message);
  return { text, addressed: false, addressesOthers: isForOthers || undefined };
}

function mentionsIn(message: Message): Mention[] {
  const { rich_message: rich } = message;
  if (rich) {
    const text = richText(rich.blocks);
    return richMentions(rich.blocks).map((each, n) => ({ ...each, leads: n === 0 && text.startsWith(each.label) }));
  }
  const { text, entities } = writtenIn(message);
  return entities
    .filter(({ type }) => type === 'mention' || type === 'text_mention')
    .map(({ offset, length, user }) => ({
      label: text.slice(offset, offset + length),
      userId: user?.id,
      leads: offset === 0,
    }));
}

const textAfter = ({ label }: Mention, message: Message): string =>
  textOf(message)
    .slice(label.length)
    .replace(/^[,:]?\s*/, '');

function repliesToAnotherPerson(message: Message): boolean {
  const parent = repliedTo(message);
  const author = parent && senderOf(parent);
  return author !== undefined && author.id !== message.from?.id;
}

/** One of Agate's commands, as it is typed on every messenger. */
function ownCommand(name: string, rest: string): string | undefined {
  if (name === 'start') return '!help';
  // It takes no words, so "/console is down" is ordinary talk.
  if (name === 'console' && rest) return undefined;
  return Object.hasOwn(COMMANDS, name) ? `!${name} ${rest}`.trimEnd() : undefined;
}

const isUsername = (name: string, bot: Bot): boolean => name.toLowerCase() === bot.username.toLowerCase();
