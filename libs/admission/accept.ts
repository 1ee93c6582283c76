import type { Incoming } from '../channels/channel.js';
import { partsFor } from '../channels/parts.js';
import { derivedId } from '../core/ids.js';
import { isUnasked, type Trigger } from '../core/trigger.js';
import { conductOf } from '../turns/conduct.js';
import { turnIdOf } from '../turns/opening.js';
import { type AdmissionContext, type Envelope, keep } from './arrival.js';
import { backlogFull, tooFast, tooLong } from './notices.js';
import { quotable, withoutSecrets } from './text.js';

export type Said = Pick<Incoming, 'sentAt' | 'text' | 'files' | 'quote' | 'inAlbum'>;

/** Stores a message that starts no turn, for the next one to read. */
export async function overhear(context: AdmissionContext, envelope: Envelope, { text, files }: Said): Promise<void> {
  const attached = files.filter(({ quoted }) => !quoted);
  const said = [text, ...attached.map(({ name }) => `[File: ${name}]`)].join('\n').trim();
  await keep(context, envelope, 'context', { text: quotable(context.redact, said) });
}

/**
 * Stores a message that is to start a turn, with its thread's `history` to be fetched if that is wanted. Past a limit,
 * its sender is told, and this gives the notice. An unasked message past a rate or the backlog is only overheard.
 */
export async function accept(
  context: AdmissionContext,
  envelope: Envelope,
  message: Said,
  { trigger, history }: { trigger: Trigger; history: boolean },
): Promise<string | undefined> {
  const { config, redact } = context;
  const { asker, sessionId, messageId } = envelope;
  const { address, person } = asker;
  const { files, quote } = message;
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

  const toFetch = files.length > 0 || history ? { files, history, album: message.inAlbum ?? false } : undefined;
  const startedAt = Date.now();
  const { result: accepted, seq } = await keep(context, envelope, 'message', {
    trigger,
    sentAt: message.sentAt.toISOString(),
    text: withoutSecrets(redact, message.text),
    quote: quote && { author: quote.author, text: quotable(redact, quote.text) },
    toFetch,
  });
  const isOverLimit = accepted === 'too_fast' || accepted === 'backlog_full';
  if (isOverLimit && isUnasked(trigger)) return void (await overhear(context, envelope, message));
  const minute = Math.floor(Date.now() / 60_000);
  if (accepted === 'too_fast') return refuse(tooFast(messagesPerMinute), minute);
  if (accepted === 'backlog_full') return refuse(backlogFull(backlog), `${sessionId} ${minute}`);
  if (accepted === 'repeat') return undefined;
  context.stored(sessionId, toFetch ? 'to_fetch' : trigger.kind === 'handover' ? 'control' : 'message', person.id);
  context.telemetry.received(address.platform, turnIdOf(sessionId, { seq }), startedAt);
  return undefined;
}
