import { IN_SHADOW, type Incoming, type Origin, type SlashCommand } from '../channels/channel.js';
import { CANNOT_CHECK } from '../channels/groups.js';
import { partsFor } from '../channels/parts.js';
import { setupCodeIn } from '../channels/setup-code.js';
import { bindingOf, isUndecided, possibleBindings } from '../config/bindings.js';
import type { Binding } from '../config/config.js';
import { derivedId } from '../core/ids.js';
import type { Trigger } from '../core/trigger.js';
import { asksForConsole, ONLY_REVIEWERS, replyToConsole, signInText } from '../review/console-command.js';
import { hasSeat, mayHaveSeat } from '../review/viewer.js';
import { engagementOf } from '../store/inbox.js';
import { queueParts } from '../store/outbox.js';
import type { NewPart } from '../store/records.js';
import { openRequestsOf } from '../store/reviews.js';
import { latestConversationOf } from '../store/thread.js';
import { accept, overhear, type Said } from './accept.js';
import type { AdmissionContext, Envelope } from './arrival.js';
import { askerOf, envelopeOf, isAtTop, keep } from './arrival.js';
import { admitBotPost } from './bots.js';
import { envelopeOfEdit } from './changes.js';
import { type Control, commandIn, replyTo } from './commands.js';
import { BRIEF_CHECK_MS, checkSender, turnAway } from './groups.js';
import { admitHuman } from './human.js';
import { HANDING_OVER, NOT_HEARD, NOTHING_TO_HAND_OVER, STOPPING, stranger } from './notices.js';
import { admitStop } from './stop.js';

/** Decides what a message is, and stores it as that. It resolves only once the platform may be acknowledged. */
export async function admit(context: AdmissionContext, message: Incoming): Promise<void> {
  if (message.fromBot) return admitBotPost(context, message);
  const { config, store } = context;
  const { place, author, address } = message;
  const own = envelopeOf(context, message);
  const envelope = message.edited ? await envelopeOfEdit(context, own, message.sentAt) : own;
  if (!envelope) return;
  await checkSender(context, envelope, message);
  const binding = bindingOf(config, envelope.asker);
  const undecided = isUndecided(config, envelope.asker);
  const isAnswered = binding !== undefined && binding.delivery !== 'shadow';
  // It was meant for `agate init`, and a catch-up has found it.
  if (setupCodeIn(message.text)) return;
  if (asksForConsole(message.text) && (isAnswered || place === 'dm')) {
    const reply =
      (await replyToConsole(context, message, place === 'dm')) ??
      whyUnsure(context, message) ??
      (isAnswered && ONLY_REVIEWERS);
    const seed = derivedId(address.platform, envelope.source, address.chat, message.id);
    if (reply) {
      const parts =
        typeof reply === 'string'
          ? partsFor(address, reply, seed)
          : [{ key: derivedId(seed, 0), address, content: reply }];
      return void (await keep(context, envelope, 'handled', {}, parts));
    }
  }
  // In shadow it gets no reply, but it is no question for the model either.
  if (binding && asksForConsole(message.text)) return;
  if (!binding && place === 'dm') {
    if (undecided) return turnAway(context, envelope);
    const today = new Date().toISOString().slice(0, 10);
    return queueParts(store, partsFor(address, stranger(author.id), derivedId(address.platform, author.id, today)));
  }

  const command = commandIn(message.text, message.files.length > 0 || message.quote !== undefined);
  if (command && command.name !== 'ask' && mayGive(context, envelope.asker, command.name))
    return void (await control(context, { ...message, text: command.rest }, command.name, 'typed'));

  const hasEarlier = place === 'thread' || message.hasEarlier === true;
  const engagement = hasEarlier ? await engagementOf(store, envelope.sessionId) : undefined;
  const isOverheard = engagement !== undefined && message.sentAt >= engagement.openedAt;
  const needsNoMention = isOverheard && engagement.speaker === author.id && !message.addressesOthers;
  const isAsked = place === 'dm' || message.addressed || command !== undefined || needsNoMention;
  if (binding && (isAsked || startsUnasked(binding, message))) {
    const trigger: Trigger = isAsked ? { kind: 'chat' } : { kind: 'chat', unasked: true };
    const said = { ...message, text: command?.rest ?? message.text };
    return void (await accept(context, envelope, said, { trigger, history: hasEarlier && !engagement }));
  }
  const isOwedAnswer = (each?: Binding): boolean => each?.respond === 'all' && startsUnasked(each, message);
  if (undecided && (isAsked || possibleBindings(config, envelope.asker).some(isOwedAnswer)))
    return turnAway(context, envelope);
  // Nobody need have spoken to the bot in a webhook's thread for their words to belong on a waiting call's card.
  if (!isOverheard && !(binding && hasEarlier && (await openRequestsOf(store, envelope.sessionId)).length > 0)) return;
  // A stranger's words go no further, but their joining in still means that the bot now needs a mention.
  await (binding ? overhear(context, envelope, message) : keep(context, envelope, 'handled'));
}

/** What someone is told who asks for the console and may or may not be a reviewer. */
const whyUnsure = ({ config }: AdmissionContext, { author, address }: Origin): string | undefined =>
  mayHaveSeat(config, { ...author, via: address.platform }) ? CANNOT_CHECK : undefined;

/** Whether a message that does not address the bot starts a turn all the same. */
function startsUnasked({ respond }: Binding, { text, files, addressesOthers }: Incoming): boolean {
  const isEmpty = text.trim() === '' && files.length === 0;
  return !isEmpty && (respond === 'all' || (respond === 'auto' && !addressesOthers));
}

/** Answers a slash command, in words that only its sender sees. */
export async function admitCommand(context: AdmissionContext, command: SlashCommand): Promise<string> {
  await context.checkGroups(command.author.id, BRIEF_CHECK_MS);
  if (command.name === 'console') {
    const reply = (await replyToConsole(context, command, true)) ?? whyUnsure(context, command) ?? ONLY_REVIEWERS;
    return typeof reply === 'string' ? reply : signInText(context.store, reply);
  }
  const asker = askerOf(context, command);
  if (!mayGive(context, asker, command.name)) {
    if (isUndecided(context.config, asker)) return CANNOT_CHECK;
    return command.place === 'dm' ? stranger(command.author.id) : NOT_HEARD;
  }
  const said = { ...command, sentAt: new Date(), text: command.rest ?? '', files: [] };
  return (await control(context, said, command.name, 'slash')) ?? STOPPING;
}

/** A reviewer may stop work even in a chat where the bot does not otherwise hear them. */
function mayGive({ config }: AdmissionContext, asker: Envelope['asker'], name: Control): boolean {
  const isReviewer = hasSeat(config, { ...asker.person, via: asker.address.platform });
  return bindingOf(config, asker) !== undefined || (name === 'stop' && isReviewer && !asker.dm);
}

/** Carries out a command, whose `text` is what follows its name. Gives what it says at once, and says that in the chat if it was typed. */
async function control(
  context: AdmissionContext,
  origin: Origin & Said & { id: string },
  name: Control,
  given: 'typed' | 'slash',
): Promise<string | undefined> {
  const envelope = envelopeOf(context, origin);
  const { platform, chat } = origin.address;
  const binding = bindingOf(context.config, envelope.asker);
  const isShadow = binding?.delivery === 'shadow';
  if (name === 'human' && !isShadow) {
    const admitted = await admitHuman(context, envelope, origin);
    if (admitted !== 'nothing') return admitted === 'stored' ? HANDING_OVER : admitted.refused;
  }
  // Where the top of a channel is no conversation, a command there means its sender's latest one.
  if (isAtTop(origin)) {
    // These two are about work that the sender can see, which small talk since then must not hide.
    const unasked = binding?.respond === 'auto' && (name === 'stop' || name === 'status') ? false : undefined;
    const latest = await latestConversationOf(context.store, { platform, chat, authorId: origin.author.id, unasked });
    envelope.sessionId = latest?.sessionId ?? envelope.sessionId;
    envelope.asker.address = { platform, chat };
  }
  const seed = derivedId(platform, envelope.source, chat, envelope.messageId);
  const inChat = (reply?: string): NewPart[] =>
    given === 'typed' && reply && !isShadow ? partsFor(envelope.asker.address, reply, seed) : [];

  if (name === 'stop' || name === 'new') return admitStop(context, envelope, name, inChat);
  const { asker, sessionId } = envelope;
  const sender = { asker, agent: binding?.agent ?? 'default' };
  const toHuman = isShadow ? IN_SHADOW : NOTHING_TO_HAND_OVER;
  const reply = name === 'human' ? toHuman : await replyTo(context, name, sessionId, sender, origin.text);
  await keep(context, envelope, 'handled', {}, inChat(reply));
  return reply;
}
