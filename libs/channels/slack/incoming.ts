import type { Address } from '../../core/address.js';
import { type Attachment, asQuoted, type Incoming, type Origin, type Quote } from '../channel.js';
import { timeOf } from './api.js';
import { flattenAttachment, isShared, tablesIn } from './flatten.js';
import type { Identity } from './identity.js';
import type { Names } from './names.js';
import { readable } from './readable.js';
import type { Event, Message } from './wire.js';

const SPOKEN_SUBTYPES = [undefined, 'file_share', 'thread_broadcast', 'me_message'];
/** It has no `bot_id`. */
const SLACKBOT = 'USLACKBOT';

/** A message that a person wrote. */
export type Spoken = Message & { user: string };

export const isSpoken = (message: Message, bot: Identity): message is Spoken =>
  SPOKEN_SUBTYPES.includes(message.subtype) &&
  !message.bot_id &&
  ![undefined, bot.user, SLACKBOT].includes(message.user);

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

/** The new message that an event stands for, if any. */
export function messageOfEvent(event: Event, bot: Identity): Spoken | undefined {
  if (event.type === 'agent_session_stopped') {
    return { ts: event.event_ts, thread_ts: event.thread_ts, user: event.user, text: `<@${bot.user}> !stop` };
  }
  // Editing a message that holds a mention sends `app_mention` again.
  return !event.edited && isSpoken(event, bot) ? event : undefined;
}

async function quoteOf({ attachments = [] }: Message, names: Names): Promise<Quote | undefined> {
  const shared = attachments.filter(isShared);
  if (shared.length === 0) return undefined;
  const authors = new Set(shared.map(({ author_name }) => author_name ?? 'someone'));
  const texts = shared.map(flattenAttachment);
  return { author: [...authors].join(', '), text: await readable(texts.join('\n\n'), names) };
}

const filesOf = ({ files = [] }: Pick<Message, 'files'>): Attachment[] =>
  files.map((file) => ({
    ref: file.id,
    name: file.name ?? file.id,
    bytes: file.size,
    ...(file.subtype === 'slack_audio' && { voice: true }),
  }));

/** Reads only what `message`, `app_mention` and history have in common, so all three give the same result. */
export async function toIncoming(chat: string, message: Spoken, bot: Identity, names: Names): Promise<Incoming> {
  const { ts, user, text: written = '', attachments = [] } = message;
  const mention = `<@${bot.user}(?:\\|[^<>]*)?>`;
  const typed = written.replace(new RegExp(`^\\s*${mention}[,:]?\\s*`), '');
  const [name, text, quote] = await Promise.all([
    names.user(user),
    readable([typed, ...tablesIn(message)].filter(Boolean).join('\n\n'), names),
    quoteOf(message, names),
  ]);
  return {
    account: bot.team,
    ...locate(chat, message),
    author: { id: user, name },
    id: ts,
    sentAt: timeOf(ts),
    text,
    addressed: new RegExp(mention).test(written),
    ...(quote && { quote }),
    files: [...filesOf(message), ...attachments.filter(isShared).flatMap(filesOf).map(asQuoted)],
  };
}
