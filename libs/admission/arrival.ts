import type { Origin } from '../channels/channel.js';
import { messengerOf } from '../channels/messengers.js';
import { bindingOf } from '../config/bindings.js';
import type { Address, Asker } from '../core/address.js';
import { sessionIdOf } from '../core/ids.js';
import { principalOf, sendsAlerts } from '../core/principal.js';
import type { Runtime } from '../sessions/runtime.js';
import { type Arrival, storeArrival } from '../store/inbox.js';
import type { InboxBody, InboxKind, NewPart } from '../store/records.js';
import { makeDueIfAsking } from '../store/reviews.js';
import { conductOf } from '../turns/conduct.js';

/** What it takes to admit the messages of one messenger. */
export interface AdmissionContext extends Runtime {
  /** Each moved chat's first id, by its present one. */
  moved: ReadonlyMap<string, string>;
  /** Brings a person's groups up to date, and waits at most this long for the messenger. */
  checkGroups(userId: string, waitMs: number): Promise<void>;
  stored(sessionId: string, what: 'message' | 'to_fetch' | 'control', personId: string): void;
}

/** Where a message or a command came from, and the session that it is for. */
export interface Envelope extends Pick<InboxBody, 'edits'> {
  source: string;
  messageId: string;
  sessionId: string;
  asker: Asker & { address: Address };
}

export const askerOf = (
  { moved }: AdmissionContext,
  { author, address, place }: Omit<Origin, 'account'>,
): Envelope['asker'] => ({
  person: author,
  address,
  dm: place === 'dm',
  formerChat: moved.get(address.chat),
});

export const sessionOf = ({ moved }: AdmissionContext, { account, address }: Origin): string =>
  address.ownThread?.sessionId ?? sessionIdOf(account, { ...address, chat: moved.get(address.chat) ?? address.chat });

export const envelopeOf = (context: AdmissionContext, origin: Origin & { id: string }): Envelope => ({
  source: origin.account,
  messageId: origin.id,
  sessionId: sessionOf(context, origin),
  asker: askerOf(context, origin),
});

/** Whether this is the top of a channel in which each conversation is a thread. */
export const isAtTop = ({ place, address }: Pick<Origin, 'place' | 'address'>): boolean =>
  place === 'chat' && messengerOf(address.platform).answersInThreads;

/** In a chat that is in shadow, the bot says nothing at all. */
export const isInShadow = ({ config }: AdmissionContext, asker: Asker): boolean =>
  bindingOf(config, asker)?.delivery === 'shadow';

/** Stores an inbox row, with any replies that are to be sent only once. */
export async function keep(
  { store, config, stored }: Runtime & Partial<Pick<AdmissionContext, 'stored'>>,
  envelope: Envelope & Pick<Arrival, 'gathersUntil'>,
  kind: InboxKind,
  body: Partial<InboxBody> = {},
  replies: NewPart[] = [],
): ReturnType<typeof storeArrival> {
  const { asker, sessionId } = envelope;
  const whole: InboxBody = { asker, trigger: { kind: 'chat' }, sentAt: new Date().toISOString(), text: '', ...body };
  const quiet = !conductOf(config, whole).showsProgress;
  const kept = await storeArrival(store, { ...envelope, kind, body: whole, replies, quiet }, config.limits);
  // What a person says while a call waits goes on its card, which needs no worker.
  const isSaid = kept.result === 'stored' && ['message', 'context'].includes(kind) && !sendsAlerts(principalOf(asker));
  if (isSaid && kept.wasBusy && (await makeDueIfAsking(store, sessionId)))
    stored?.(sessionId, 'control', asker.person.id);
  return kept;
}
