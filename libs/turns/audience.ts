import { messengerOf } from '../channels/messengers.js';
import type { Asker } from '../core/address.js';
import { addressKey } from '../core/address.js';
import { firstMessageIds } from '../store/inbox.js';
import type { Store } from '../store/store.js';

// An audience is those who could have read a message where it was written: a DM, or a channel with all its threads.

const chatOf = ({ address, formerChat }: Asker): string => `${address.platform}:${formerChat ?? address.chat}`;

/**
 * Whose is what the asker says in a session. A thread that may be private, as on Discord, is an audience of its own, unless
 * it grew from the session's first message in the channel, whose id it then has.
 */
export function audienceFor(asker: Asker, firstMessageId?: string): string {
  const { address } = asker;
  const mayBePrivate =
    address.platform !== 'local' &&
    messengerOf(address.platform).threadsMayBePrivate &&
    address.thread !== firstMessageId;
  return mayBePrivate ? addressKey(address) : chatOf(asker);
}

export const audienceIn = async (store: Store, sessionId: string, asker: Asker): Promise<string> =>
  audienceFor(asker, (await firstMessageIds(store, [sessionId])).get(sessionId));

/** Those whose words may surface where the asker is. */
export const audiencesOf = (asker: Asker): string[] => [chatOf(asker), addressKey(asker.address)];
