import type { Incoming } from '../channels/channel.js';
import { engagementOf } from '../store/inbox.js';
import { hasMessages, latestConversationOf } from '../store/thread.js';
import { accept, type Said } from './accept.js';
import { type AdmissionContext, type Envelope, isAtTop } from './arrival.js';

/** The envelope of a message as if it had been written in its sender's latest conversation in this chat. */
async function inLatestConversation({ store }: AdmissionContext, envelope: Envelope): Promise<Envelope> {
  const { asker } = envelope;
  const { platform, chat } = asker.address;
  const latest = await latestConversationOf(store, { platform, chat, authorId: asker.person.id });
  if (!latest) return envelope;
  const { sessionId, thread } = latest;
  return { ...envelope, sessionId, asker: { ...asker, address: { platform, chat, thread } } };
}

/**
 * Stores a `!human` as a handover. With no words, it is about the conversation that it is given in or, at the top of a
 * channel, about its sender's latest. Gives `nothing` if there is none, and the notice if a limit refused it.
 */
export async function admitHuman(
  context: AdmissionContext,
  own: Envelope,
  message: Said & Pick<Incoming, 'address' | 'place' | 'hasEarlier'>,
): Promise<'stored' | 'nothing' | { refused: string }> {
  const { store } = context;
  const isBare = message.text.trim() === '' && message.files.length === 0 && !message.quote;
  const envelope = isBare && isAtTop(message) ? await inLatestConversation(context, own) : own;
  const hasEarlier = message.place === 'thread' || message.hasEarlier === true;
  if (isBare && !hasEarlier && !(await hasMessages(store, envelope.sessionId))) return 'nothing';
  const history = hasEarlier && !(await engagementOf(store, envelope.sessionId));
  const refused = await accept(context, envelope, message, { trigger: { kind: 'handover' }, history });
  return refused ? { refused } : 'stored';
}
