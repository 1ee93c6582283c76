import type { Origin } from '../channels/channel.js';
import { messengerOf } from '../channels/messengers.js';
import { engagementOf, lastMessageUpTo, latestSessionOf } from '../store/inbox.js';
import { accept, type Said } from './accept.js';
import type { AdmissionContext, Envelope } from './arrival.js';

const LAST_SEQ = 2 ** 31 - 1;

/** The sender's latest conversation in this chat, with the address at which it takes place. */
async function latestEnvelope({ store }: AdmissionContext, envelope: Envelope): Promise<Envelope | undefined> {
  const { address, person } = envelope.asker;
  const { platform, chat } = address;
  const sessionId = await latestSessionOf(store, { platform, chat, authorId: person.id });
  const last = sessionId && (await lastMessageUpTo(store, sessionId, LAST_SEQ));
  if (!sessionId || !last) return undefined;
  return {
    ...envelope,
    sessionId,
    asker: { ...envelope.asker, address: { ...address, thread: last.asker.address.thread } },
  };
}

/**
 * Stores a `!human` as a handover. With no words, it is about the conversation that it is given in or, at the top of a
 * channel, about its sender's latest. Gives `nothing` if there is none, and the notice if a limit refused it.
 */
export async function admitHuman(
  context: AdmissionContext,
  own: Envelope,
  message: Said & Pick<Origin, 'place'> & { hasEarlier?: true },
): Promise<'stored' | 'nothing' | { refused: string }> {
  const isBare = message.text.trim() === '' && message.files.length === 0 && !message.quote;
  const isAtTop = message.place === 'chat' && messengerOf(own.asker.address.platform).answersInThreads;
  const envelope = isBare && isAtTop ? await latestEnvelope(context, own) : own;
  if (!envelope) return 'nothing';
  const isNewHere = (await engagementOf(context.store, envelope.sessionId)) === undefined;
  const history = isNewHere && (message.place === 'thread' || message.hasEarlier === true);
  if (isBare && isNewHere && !history) return 'nothing';
  const refused = await accept(context, envelope, message, { trigger: { kind: 'handover' }, history });
  return refused ? { refused } : 'stored';
}
