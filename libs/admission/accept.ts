import type { Incoming } from '../channels/channel.js';
import { partsFor } from '../channels/parts.js';
import { derivedId } from '../core/ids.js';
import { type Echo, isAlert, isUnasked, type Trigger } from '../core/trigger.js';
import { type Accepted, hasArrived } from '../store/inbox.js';
import { conductOf } from '../turns/conduct.js';
import { turnIdOf } from '../turns/opening.js';
import { type AdmissionContext, type Envelope, keep } from './arrival.js';
import { backlogFull, tooFast, tooLong } from './notices.js';
import { routeAlert, routeEcho } from './storm.js';
import { quotable, withoutSecrets } from './text.js';

export type Said = Pick<Incoming, 'sentAt' | 'text' | 'files' | 'quote' | 'inAlbum'>;

interface Start {
  trigger: Trigger;
  history: boolean;
  /** It is a bot's post that may be part of a loop. */
  mayBeEcho?: Echo;
}

const withFileNames = ({ text, files }: Said): string =>
  [text, ...files.filter(({ quoted }) => !quoted).map(({ name }) => `[File: ${name}]`)].join('\n').trim();

/** Stores a message that starts no turn, for the next one to read. */
export async function overhear(context: AdmissionContext, envelope: Envelope, message: Said): Promise<void> {
  await keep(context, envelope, 'context', { text: quotable(context.redact, withFileNames(message)) });
}

/** Stores a message whatever its length, with its files and its thread's `history` to be fetched. */
async function keepMessage(
  context: AdmissionContext,
  envelope: Parameters<typeof keep>[1],
  { sentAt, text, files, quote, inAlbum = false }: Said,
  { trigger, history }: Start,
): Promise<Accepted> {
  const { redact } = context;
  const { sessionId, asker, gathersUntil, edits } = envelope;
  const toFetch = files.length > 0 || history ? { files, history, album: inAlbum } : undefined;
  const startedAt = Date.now();
  const { result, seq } = await keep(context, envelope, 'message', {
    trigger,
    sentAt: sentAt.toISOString(),
    text: withoutSecrets(redact, text),
    quote: quote && { author: quote.author, text: quotable(redact, quote.text) },
    toFetch,
    edits,
  });
  if (result !== 'stored') return result;
  const what = toFetch ? 'to_fetch' : trigger.kind === 'handover' ? 'control' : 'message';
  if (!gathersUntil) context.stored(sessionId, what, asker.person.id);
  context.telemetry.received(asker.address.platform, turnIdOf(sessionId, { seq }), startedAt);
  return result;
}

/** A bot does not send its post again, so no limit refuses one. Nothing is fetched for a post that is gathered. */
async function acceptAlert(context: AdmissionContext, own: Envelope, message: Said, start: Start): Promise<undefined> {
  if (await hasArrived(context.store, own)) return;
  const { trigger, mayBeEcho: echo } = start;
  const { envelope, gathersUntil, isEcho } = await (echo ? routeEcho : routeAlert)(context, own);
  const said = gathersUntil ? { ...message, text: withFileNames(message), files: [] } : message;
  await keepMessage(context, { ...envelope, gathersUntil }, said, {
    trigger: isEcho && trigger.kind === 'chat' ? { ...trigger, echo } : trigger,
    history: start.history && !gathersUntil,
  });
}

/**
 * Stores a message that is to start a turn, with its thread's `history` to be fetched if that is wanted. Past a limit,
 * its sender is told, and this gives the notice. An unasked message past a rate or the backlog is only overheard.
 */
export async function accept(
  context: AdmissionContext,
  envelope: Envelope,
  message: Said,
  start: Start,
): Promise<string | undefined> {
  const { config } = context;
  const { trigger } = start;
  const { asker, sessionId, messageId } = envelope;
  const { address, person } = asker;
  if (isAlert({ asker, trigger })) return acceptAlert(context, envelope, message, start);

  const { messageCharacters, messagesPerMinute, backlog } = config.limits;
  const { isQuiet } = conductOf(config, { asker, trigger });
  async function refuse(notice: string, once: string | number): Promise<string | undefined> {
    if (isUnasked(trigger) && isQuiet) return void (await overhear(context, envelope, message));
    const parts = partsFor(address, notice, derivedId(notice, address.platform, person.id, once));
    await keep(context, envelope, 'handled', {}, isQuiet ? [] : parts);
    return notice;
  }
  if (message.text.length > messageCharacters)
    return refuse(tooLong(messageCharacters), `${address.chat} ${messageId}`);

  const accepted = await keepMessage(context, envelope, message, start);
  const isOverLimit = accepted === 'too_fast' || accepted === 'backlog_full';
  if (isOverLimit && isUnasked(trigger)) return void (await overhear(context, envelope, message));
  const minute = Math.floor(Date.now() / 60_000);
  if (accepted === 'too_fast') return refuse(tooFast(messagesPerMinute), minute);
  if (accepted === 'backlog_full') return refuse(backlogFull(backlog), `${sessionId} ${minute}`);
  return undefined;
}
