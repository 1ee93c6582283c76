import type { Address } from '../../core/address.js';
import { type Attachment, asQuoted, type Incoming, type Listener, type Origin, type Quote } from '../channel.js';
import { joined, LINK_PREVIEW, mergeQuotes, tagged } from '../visible-text.js';
import { timeOf } from './api.js';
import { botBehind, isFromOthers, personBehind } from './authors.js';
import type { Listening } from './context.js';
import { captionOf, flatten, flattenAttachment, isLinkPreview, isShared } from './flatten.js';
import type { Identity } from './identity.js';
import type { Names } from './names.js';
import { readable } from './readable.js';
import type { Event, File, Message } from './wire.js';

/** A mention of a person, whose id it captures, of a user group, or of everyone there. */
const LEADING_MENTION = /^\s*<(?:@(\w+)|!subteam\^\w+|!here|!channel|!everyone)(?:\|[^<>]*)?>/;

/** Told by the id, because only one of a mention's twin events has `channel_type`, and history has none. */
export const isDm = (chat: string): boolean => chat.startsWith('D');

/** A root that has replies names itself as its thread, yet it is not in one. */
export const threadOf = ({ ts, thread_ts }: Pick<Message, 'ts' | 'thread_ts'>): string | undefined =>
  thread_ts === ts ? undefined : thread_ts;

export const addressOf = (chat: string, thread?: string): Address => ({
  platform: 'slack',
  chat,
  ...(thread && { thread }),
});

export function locate(chat: string, message: Pick<Message, 'ts' | 'thread_ts'>): Pick<Origin, 'address' | 'place'> {
  const thread = threadOf(message);
  if (isDm(chat)) return { place: 'dm', address: addressOf(chat, thread) };
  return { place: thread ? 'thread' : 'chat', address: addressOf(chat, thread ?? message.ts) };
}

/** What stays of a deleted message that has replies. */
export const isTombstone = ({ subtype }: Message): boolean => subtype === 'tombstone';

const mentionOf = (bot: Identity): string => `<@${bot.user}(?:\\|[^<>]*)?>`;
const mentions = ({ text = '' }: Message, bot: Identity): boolean => new RegExp(mentionOf(bot)).test(text);

/** Whether the message has been edited, and now mentions the bot. No other edit is reported. */
export const isEditForBot = (message: Message, bot: Identity): boolean =>
  message.edited !== undefined && isFromOthers(message, bot) && mentions(message, bot);

export interface Said {
  message: Message;
  /** The message is not new, and comes only because it has been edited. */
  isEdit?: boolean;
}

/** What an event has to report. */
export type News = ({ kind: 'said' } & Said) | { kind: 'deleted'; message: Pick<Message, 'ts' | 'thread_ts'> };

export function newsOf(event: Event, bot: Identity): News | undefined {
  if (event.type === 'agent_session_stopped') {
    const { event_ts: ts, thread_ts, user } = event;
    return { kind: 'said', message: { ts, thread_ts, user, text: `<@${bot.user}> !stop` } };
  }
  const { message: changed, previous_message: previous, deleted_ts: deletedTs } = event;
  if (deletedTs) return { kind: 'deleted', message: { ts: deletedTs, thread_ts: previous?.thread_ts } };
  if (event.subtype === 'message_changed' && changed) {
    if (isTombstone(changed)) return { kind: 'deleted', message: changed };
    // A link preview or a new reply changes a message too, but not its text.
    return changed.text !== previous?.text && isEditForBot(changed, bot)
      ? { kind: 'said', message: changed, isEdit: true }
      : undefined;
  }
  // Slack announces a mention again when its message is edited.
  return isFromOthers(event, bot) ? { kind: 'said', message: event, isEdit: event.edited !== undefined } : undefined;
}

/** The messages that a message shares, and the previews of its links. */
async function quoteOf({ attachments = [] }: Message, names: Names): Promise<Quote | undefined> {
  const shared = attachments.filter(isShared).map(({ author_name, author_subname, ...rest }) => ({
    author: author_name ?? author_subname ?? 'someone',
    text: flattenAttachment(rest),
  }));
  const previews = attachments
    .filter(isLinkPreview)
    .map((preview) => ({ author: LINK_PREVIEW, text: flattenAttachment(preview) }));
  const quote = mergeQuotes([...shared, ...previews.filter(({ text }) => text)]);
  return quote && { ...quote, text: await readable(quote.text, names) };
}

const isVoice = ({ subtype }: File): boolean => subtype === 'slack_audio';

const filesOf = ({ files = [] }: Pick<Message, 'files'>): Attachment[] =>
  files.map((file) => ({
    ref: file.id,
    name: file.name ?? file.id,
    bytes: file.size,
    ...(isVoice(file) && { voice: true }),
  }));

/** What a message's author put in it, as markup. Slack attaches a pasted table, and leaves it out of `text`. */
function ownMarkup({ text, blocks, attachments = [], files = [] }: Message): string {
  const own = attachments.filter((each) => !isShared(each) && !isLinkPreview(each));
  const captions = files.map((file) => (isVoice(file) ? '' : tagged('file caption', captionOf(file))));
  return joined('\n\n', [flatten(text, blocks, '\n\n'), ...own.map(flattenAttachment), ...captions]);
}

function beginsByMentioningOthers({ text = '', user }: Message): boolean {
  const mention = LEADING_MENTION.exec(text);
  return mention !== null && mention[1] !== user;
}

type Reader = Pick<Listening, 'bot' | 'names'> & { listener: Pick<Listener, 'listedAs'> };

/** Nobody, for a bot that is not listed and for any bot's edit. */
async function senderOf(
  chat: string,
  { message, isEdit }: Said,
  { names, listener }: Reader,
): Promise<Pick<Incoming, 'author' | 'fromBot'> | undefined> {
  const person = await personBehind(message, names);
  if (person) return { author: { id: person, name: await names.user(person) } };
  const other = botBehind(message);
  const id = isEdit ? undefined : listener.listedAs(other, locate(chat, message));
  return id === undefined ? undefined : { author: { id, name: other.name }, fromBot: 'post' };
}

/** Reads only what `message`, `app_mention` and history have in common, so all three give the same result. */
export async function toIncoming(chat: string, said: Said, reader: Reader): Promise<Incoming | undefined> {
  const sender = await senderOf(chat, said, reader);
  if (!sender) return undefined;
  const { bot, names } = reader;
  const { message } = said;
  const { ts, attachments = [] } = message;
  const addressed = mentions(message, bot);
  const typed = ownMarkup(message).replace(new RegExp(`^\\s*${mentionOf(bot)}[,:]?\\s*`), '');
  const [text, quote] = await Promise.all([readable(typed, names), quoteOf(message, names)]);
  return {
    account: bot.team,
    ...locate(chat, message),
    ...sender,
    id: ts,
    sentAt: timeOf(ts),
    text,
    addressed,
    ...(!addressed && beginsByMentioningOthers(message) && { addressesOthers: true }),
    ...(addressed && message.edited && !sender.fromBot && { edited: true }),
    ...(isDm(chat) && threadOf(message) !== undefined && { hasEarlier: true }),
    ...(quote && { quote }),
    files: [...filesOf(message), ...attachments.filter(isShared).flatMap(filesOf).map(asQuoted)],
  };
}
