import { type Attempt, type Part, SendError } from '../../libs/channels/channel.js';
import { plainDoc } from '../../libs/channels/markdown/build.js';
import { messengerOf } from '../../libs/channels/messengers.js';
import type { Address } from '../../libs/core/address.js';
import { derivedId } from '../../libs/core/ids.js';
import { recordReply, recordRoot, rootOf } from '../../libs/store/own-threads.js';
import type { ActiveGateway } from './active.js';

const isThreadGone = (error: unknown): boolean =>
  error instanceof SendError && error.failure.kind === 'permanent' && error.failure.threadGone === true;

/**
 * Sends a part. If it is the first for a thread that Agate opens itself, the thread's title is posted before it, as a
 * step of the same attempt. So after a crash the title is looked for as the part is, and is not posted twice.
 */
export async function sendPart(gateway: ActiveGateway, to: Address, part: Part, attempt: Attempt): Promise<string> {
  const { store, channel } = gateway;
  const { ownThread, ...place } = to;
  const { answersInThreads } = messengerOf(to.platform);
  if (!ownThread || (answersInThreads && place.thread)) return channel.send(place, part, attempt);
  const { sessionId, title } = ownThread;

  /** A failure here leaves a post in the chat that nothing records, which the next attempt has to look for. */
  const recorded = (write: Promise<void>): Promise<void> =>
    write.catch(() => {
      throw new SendError({ kind: 'unknown' }, 'A post of a thread could not be recorded.');
    });

  async function open(inPlaceOf = ''): Promise<string> {
    const doc = plainDoc(title ?? 'Alerts');
    const id = derivedId(attempt.id, 'title', inPlaceOf);
    // The address keeps its `ownThread`, by which a Discord forum knows to begin a post.
    const root = await channel.send(to, { kind: 'message', doc }, { ...attempt, id });
    await recorded(recordRoot(store, { ...place, sessionId, messageId: root }, answersInThreads));
    return root;
  }

  async function sendUnder(root: string): Promise<string> {
    if (answersInThreads) return channel.send({ ...place, thread: root }, part, attempt);
    const messageId = await channel.send(place, { ...part, replyTo: part.replyTo ?? root }, attempt);
    await recorded(recordReply(store, { ...place, sessionId, messageId }));
    return messageId;
  }

  const root = await rootOf(store, place, sessionId);
  if (root === undefined) return sendUnder(await open());
  return sendUnder(root).catch(async (error: unknown) => {
    if (!isThreadGone(error)) throw error;
    return sendUnder(await open(root));
  });
}
