import type { Incoming, Origin, SlashCommand } from '../../channels/channel.js';
import { partsFor } from '../../channels/parts.js';
import { setupCodeIn } from '../../channels/setup-code.js';
import { bindingOf } from '../../config/bindings.js';
import type { Address, Asker } from '../../core/address.js';
import { derivedId, sessionIdOf } from '../../core/ids.js';
import { head } from '../../core/text.js';
import { asksForConsole, ONLY_REVIEWERS, replyToConsole } from '../../review/console-command.js';
import { withoutSignInTokens } from '../../review/sign-in.js';
import { engagementOf, latestSessionOf, storeArrival } from '../../store/inbox.js';
import { queueParts } from '../../store/outbox.js';
import type { InboxBody, InboxKind, NewPart } from '../../store/records.js';
import type { Runtime } from '../claim.js';
import { backlogFull, NOT_HEARD, STOPPING, stranger, tooFast, tooLong } from '../notices.js';
import { turnIdOf } from '../opening.js';
import { type Control, commandIn, replyTo } from './commands.js';

export const QUOTE_CHARACTERS = 4000;

/** The way in from one messenger. */
export interface Door extends Pick<Runtime, 'config' | 'store' | 'redact' | 'telemetry'> {
  /** Each moved chat's first id, by its present one. */
  moved: ReadonlyMap<string, string>;
  stored(sessionId: string, what: 'message' | 'to_fetch' | 'control', personId: string): void;
}

interface Caller {
  account: string;
  messageId: string;
  sessionId: string;
  asker: Asker & { address: Address };
}

export const askerOf = ({ moved }: Door, { author, address, place }: Origin): Caller['asker'] => ({
  person: author,
  address,
  dm: place === 'dm',
  formerChat: moved.get(address.chat),
});

export const sessionOf = ({ moved }: Door, { account, address }: Origin): string =>
  sessionIdOf(account, { ...address, chat: moved.get(address.chat) ?? address.chat });

const callerOf = (door: Door, origin: Origin & { id: string }): Caller => ({
  account: origin.account,
  messageId: origin.id,
  sessionId: sessionOf(door, origin),
  asker: askerOf(door, origin),
});

async function keep(
  { store, config }: Door,
  caller: Caller,
  kind: InboxKind,
  body: Partial<InboxBody> = {},
  replies: NewPart[] = [],
): ReturnType<typeof storeArrival> {
  const whole = { asker: caller.asker, sentAt: new Date().toISOString(), text: '', ...body };
  return storeArrival(store, { ...caller, kind, body: whole, replies }, config.limits);
}

/** Decides what a message is, and stores it as that. It resolves only once the platform may be acknowledged. */
export async function admit(door: Door, message: Incoming): Promise<void> {
  const { config, store, redact } = door;
  const { place, author, address } = message;
  const caller = callerOf(door, message);
  const isListed = bindingOf(config, caller.asker) !== undefined;
  // It was meant for `agate init`, and a catch-up has found it.
  if (setupCodeIn(message.text)) return;
  if (asksForConsole(message.text) && (isListed || place === 'dm')) {
    const reply = (await replyToConsole(door, message)) ?? (isListed && ONLY_REVIEWERS);
    const seed = derivedId(address.platform, caller.account, address.chat, message.id);
    if (reply) return void (await keep(door, caller, 'handled', {}, partsFor(address, reply, seed)));
  }
  if (!isListed && place === 'dm') {
    const today = new Date().toISOString().slice(0, 10);
    return queueParts(store, partsFor(address, stranger(author.id), derivedId(address.platform, author.id, today)));
  }

  const command = commandIn(message.text, message.files.length > 0 || message.quote !== undefined);
  if (isListed && command && command.name !== 'ask')
    return void (await control(door, message, command.name, 'typed', command.rest));

  const engagement = place === 'thread' ? await engagementOf(store, caller.sessionId) : undefined;
  const isOverheard = engagement !== undefined && message.sentAt >= engagement.openedAt;
  const isAddressed = place === 'dm' || message.addressed || command !== undefined;
  if (isListed && (isAddressed || (isOverheard && engagement.speaker === author.id))) {
    const isNewHere = place === 'thread' && !engagement;
    return accept(door, caller, { ...message, text: command?.rest ?? message.text }, isNewHere);
  }
  // A stranger's words go no further, but their joining in still means that the bot now needs a mention.
  if (isOverheard) {
    const own = message.files.filter(({ quoted }) => !quoted);
    const said = [message.text, ...own.map(({ name }) => `[File: ${name}]`)].join('\n').trim();
    await keep(door, caller, isListed ? 'context' : 'handled', {
      text: isListed ? redact(head(said, QUOTE_CHARACTERS)) : '',
    });
  }
}

async function accept(door: Door, caller: Caller, message: Incoming, history: boolean): Promise<void> {
  const { config } = door;
  const redact = (text: string): string => withoutSignInTokens(door.redact(text));
  const { address, author, files, quote } = message;
  const { messageCharacters, messagesPerMinute, backlog } = config.limits;
  const refuse = async (notice: string, once: string | number): Promise<void> =>
    void (await keep(
      door,
      caller,
      'handled',
      {},
      partsFor(address, notice, derivedId(notice, address.platform, author.id, once)),
    ));
  if (message.text.length > messageCharacters)
    return refuse(tooLong(messageCharacters), `${address.chat} ${message.id}`);

  const toFetch = files.length > 0 || history ? { files, history, album: message.inAlbum ?? false } : undefined;
  const startedAt = Date.now();
  const { result: accepted, seq } = await keep(door, caller, 'message', {
    sentAt: message.sentAt.toISOString(),
    text: redact(message.text),
    quote: quote && { author: quote.author, text: redact(head(quote.text, QUOTE_CHARACTERS)) },
    toFetch,
  });
  const minute = Math.floor(Date.now() / 60_000);
  if (accepted === 'too_fast') return refuse(tooFast(messagesPerMinute), minute);
  if (accepted === 'backlog_full') return refuse(backlogFull(backlog), `${caller.sessionId} ${minute}`);
  if (accepted === 'repeat') return;
  door.stored(caller.sessionId, toFetch ? 'to_fetch' : 'message', author.id);
  door.telemetry.received(address.platform, turnIdOf(caller.sessionId, { seq }), startedAt);
}

/** Answers a slash command, in words that only its sender sees. */
export async function admitCommand(door: Door, command: SlashCommand): Promise<string> {
  if (!bindingOf(door.config, askerOf(door, command)))
    return command.place === 'dm' ? stranger(command.author.id) : NOT_HEARD;
  return (await control(door, command, command.name, 'slash', command.rest)) ?? STOPPING;
}

async function control(
  door: Door,
  origin: Origin & { id: string },
  name: Control,
  given: 'typed' | 'slash',
  rest?: string,
): Promise<string | undefined> {
  const caller = callerOf(door, origin);
  const { platform, chat } = origin.address;
  // The top of a Slack or Discord channel is no conversation, so there a command means its sender's latest one.
  if (origin.place === 'chat' && platform !== 'telegram') {
    const latest = await latestSessionOf(door.store, { platform, chat, authorId: origin.author.id });
    caller.sessionId = latest ?? caller.sessionId;
    caller.asker.address = { platform, chat };
  }

  const reply = await replyTo(door, name, caller.sessionId, caller.asker, rest);
  const interrupts = name === 'stop' || name === 'new';
  const seed = derivedId(platform, caller.account, chat, caller.messageId);
  const replies = given === 'typed' && reply ? partsFor(caller.asker.address, reply, seed) : [];
  const { result: accepted } = await keep(door, caller, interrupts ? name : 'handled', {}, replies);
  if (interrupts && accepted === 'stored') door.stored(caller.sessionId, 'control', origin.author.id);
  return reply;
}
