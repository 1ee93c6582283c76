import type { Listener } from '../channels/channel.js';
import { principalKeyOf } from '../core/principal.js';
import { isAlert, isUnasked } from '../core/trigger.js';
import { findArrival } from '../store/inbox.js';
import { isAnswered } from '../store/turns.js';
import type { AdmissionContext, Envelope } from './arrival.js';
import { keep } from './arrival.js';

// What becomes of a message that its author edits or deletes.

/** An older message may have been answered and erased since. */
const EDIT_WINDOW_MS = 24 * 3_600_000;

/** A message that was first only overheard already has a row, so the edit that addresses the bot is stored apart. */
const sourceOfEdits = (account: string): string => `${account} edit`;

/** Where to store an edit that addresses the bot. Nowhere, if its message has been dealt with before. */
export async function envelopeOfEdit(
  { store }: AdmissionContext,
  envelope: Envelope,
  sentAt: Date,
): Promise<Envelope | undefined> {
  if (Date.now() - sentAt.getTime() > EDIT_WINDOW_MS) return undefined;
  const { asker, source, messageId } = envelope;
  const earlier = await findArrival(store, asker.address, [source], messageId);
  if (!earlier) return envelope;
  const { kind, body, sessionId, seq } = earlier;
  const edit = { ...envelope, source: sourceOfEdits(source) };
  if (kind === 'context') return edit;
  if (!isUnasked(body.trigger) || (await isAnswered(store, sessionId, principalKeyOf(asker), seq))) return undefined;
  return { ...edit, edits: seq };
}

/** Ends the turn of a question that has been deleted, if it has not ended yet. */
export async function admitDeletion(
  context: AdmissionContext,
  { account, address, id }: Parameters<Listener['deleted']>[0],
): Promise<void> {
  const row = await findArrival(context.store, address, [account, sourceOfEdits(account)], id);
  // An alert may share its turn with many others, which its deletion must not end.
  if (row?.kind !== 'message' || isAlert(row.body)) return;
  const { sessionId, seq, body } = row;
  const asker = { ...body.asker, address: { ...body.asker.address, platform: address.platform } };
  const envelope = { sessionId, asker, source: account, messageId: `${id} deleted` };
  await keep(context, envelope, 'stop', { ends: [principalKeyOf(asker)], deletes: seq });
  context.stored(sessionId, 'control', asker.person.id);
}
