import type { Incoming, Origin, SlashCommand } from '../channels/channel.js';
import { messengerOf } from '../channels/messengers.js';
import { partsFor } from '../channels/parts.js';
import { setupCodeIn } from '../channels/setup-code.js';
import { bindingOf } from '../config/bindings.js';
import { derivedId } from '../core/ids.js';
import { asksForConsole, ONLY_REVIEWERS, replyToConsole, signInText } from '../review/console-command.js';
import { hasSeat } from '../review/viewer.js';
import { engagementOf, latestSessionOf } from '../store/inbox.js';
import { queueParts } from '../store/outbox.js';
import type { NewPart } from '../store/records.js';
import { turnIdOf } from '../turns/opening.js';
import type { AdmissionContext, Envelope } from './arrival.js';
import { askerOf, envelopeOf, keep } from './arrival.js';
import { envelopeOfEdit } from './changes.js';
import { type Control, commandIn, replyTo } from './commands.js';
import { backlogFull, NOT_HEARD, STOPPING, stranger, tooFast, tooLong } from './notices.js';
import { admitStop } from './stop.js';
import { quotable, withoutSecrets } from './text.js';

/** Decides what a message is, and stores it as that. It resolves only once the platform may be acknowledged. */
export async function admit(context: AdmissionContext, message: Incoming): Promise<void> {
  const { config, store, redact } = context;
  const { place, author, address } = message;
  const own = envelopeOf(context, message);
  const envelope = message.edited ? await envelopeOfEdit(context, own, message.sentAt) : own;
  if (!envelope) return;
  const isListed = bindingOf(config, envelope.asker) !== undefined;
  // It was meant for `agate init`, and a catch-up has found it.
  if (setupCodeIn(message.text)) return;
  if (asksForConsole(message.text) && (isListed || place === 'dm')) {
    const reply = (await replyToConsole(context, message, place === 'dm')) ?? (isListed && ONLY_REVIEWERS);
    const seed = derivedId(address.platform, envelope.source, address.chat, message.id);
    if (reply) {
      const parts =
        typeof reply === 'string'
          ? partsFor(address, reply, seed)
          : [{ key: derivedId(seed, 0), address, content: reply }];
      return void (await keep(context, envelope, 'handled', {}, parts));
    }
  }
  if (!isListed && place === 'dm') {
    const today = new Date().toISOString().slice(0, 10);
    return queueParts(store, partsFor(address, stranger(author.id), derivedId(address.platform, author.id, today)));
  }

  const command = commandIn(message.text, message.files.length > 0 || message.quote !== undefined);
  if (command && command.name !== 'ask' && mayGive(context, envelope.asker, command.name))
    return void (await control(context, message, command.name, 'typed', command.rest));

  const engagement =
    place === 'thread' || message.hasEarlier ? await engagementOf(store, envelope.sessionId) : undefined;
  const isOverheard = engagement !== undefined && message.sentAt >= engagement.openedAt;
  const isAddressed = place === 'dm' || message.addressed || command !== undefined;
  const needsNoMention = isOverheard && engagement.speaker === author.id && !message.addressesOthers;
  if (isListed && (isAddressed || needsNoMention)) {
    const isNewHere = (place === 'thread' || message.hasEarlier === true) && !engagement;
    return accept(context, envelope, { ...message, text: command?.rest ?? message.text }, isNewHere);
  }
  // A stranger's words go no further, but their joining in still means that the bot now needs a mention.
  if (isOverheard) {
    const attached = message.files.filter(({ quoted }) => !quoted);
    const said = [message.text, ...attached.map(({ name }) => `[File: ${name}]`)].join('\n').trim();
    await keep(context, envelope, isListed ? 'context' : 'handled', {
      text: isListed ? quotable(redact, said) : '',
    });
  }
}

async function accept(
  context: AdmissionContext,
  envelope: Envelope,
  message: Incoming,
  history: boolean,
): Promise<void> {
  const { config, redact } = context;
  const { address, author, files, quote } = message;
  const { messageCharacters, messagesPerMinute, backlog } = config.limits;
  const refuse = async (notice: string, once: string | number): Promise<void> =>
    void (await keep(
      context,
      envelope,
      'handled',
      {},
      partsFor(address, notice, derivedId(notice, address.platform, author.id, once)),
    ));
  if (message.text.length > messageCharacters)
    return refuse(tooLong(messageCharacters), `${address.chat} ${message.id}`);

  const toFetch = files.length > 0 || history ? { files, history, album: message.inAlbum ?? false } : undefined;
  const startedAt = Date.now();
  const { result: accepted, seq } = await keep(context, envelope, 'message', {
    sentAt: message.sentAt.toISOString(),
    text: withoutSecrets(redact, message.text),
    quote: quote && { author: quote.author, text: quotable(redact, quote.text) },
    toFetch,
  });
  const minute = Math.floor(Date.now() / 60_000);
  if (accepted === 'too_fast') return refuse(tooFast(messagesPerMinute), minute);
  if (accepted === 'backlog_full') return refuse(backlogFull(backlog), `${envelope.sessionId} ${minute}`);
  if (accepted === 'repeat') return;
  context.stored(envelope.sessionId, toFetch ? 'to_fetch' : 'message', author.id);
  context.telemetry.received(address.platform, turnIdOf(envelope.sessionId, { seq }), startedAt);
}

/** Answers a slash command, in words that only its sender sees. */
export async function admitCommand(context: AdmissionContext, command: SlashCommand): Promise<string> {
  if (command.name === 'console') {
    const reply = (await replyToConsole(context, command, true)) ?? ONLY_REVIEWERS;
    return typeof reply === 'string' ? reply : signInText(context.store, reply);
  }
  if (!mayGive(context, askerOf(context, command), command.name))
    return command.place === 'dm' ? stranger(command.author.id) : NOT_HEARD;
  return (await control(context, command, command.name, 'slash', command.rest)) ?? STOPPING;
}

/** A reviewer may stop work even in a chat where the bot does not otherwise hear them. */
function mayGive({ config }: AdmissionContext, asker: Envelope['asker'], name: Control): boolean {
  const isReviewer = hasSeat(config, { ...asker.person, via: asker.address.platform });
  return bindingOf(config, asker) !== undefined || (name === 'stop' && isReviewer && !asker.dm);
}

/** Carries out a command, and gives what it says at once. A typed command is also answered in its chat. */
async function control(
  context: AdmissionContext,
  origin: Origin & { id: string },
  name: Control,
  given: 'typed' | 'slash',
  rest = '',
): Promise<string | undefined> {
  const envelope = envelopeOf(context, origin);
  const { platform, chat } = origin.address;
  // Where the top of a channel is no conversation, a command there means its sender's latest one.
  if (origin.place === 'chat' && messengerOf(platform).answersInThreads) {
    const latest = await latestSessionOf(context.store, { platform, chat, authorId: origin.author.id });
    envelope.sessionId = latest ?? envelope.sessionId;
    envelope.asker.address = { platform, chat };
  }
  const seed = derivedId(platform, envelope.source, chat, envelope.messageId);
  const inChat = (reply?: string): NewPart[] =>
    given === 'typed' && reply ? partsFor(envelope.asker.address, reply, seed) : [];

  if (name === 'stop' || name === 'new') return admitStop(context, envelope, name, inChat);
  const { asker, sessionId } = envelope;
  const reply = await replyTo(
    context,
    name,
    sessionId,
    { asker, agent: bindingOf(context.config, asker)?.agent ?? 'default' },
    rest,
  );
  await keep(context, envelope, 'handled', {}, inChat(reply));
  return reply;
}
