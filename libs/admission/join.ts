import type { Incoming, Origin } from '../channels/channel.js';
import { messengerOf } from '../channels/messengers.js';
import type { Config } from '../config/config.js';
import type { Platform } from '../core/address.js';
import { memoized } from '../core/memo.js';
import type { Runtime } from '../sessions/runtime.js';
import { ownThreadOf } from '../store/own-threads.js';

const platformsOfWebhooks = memoized(
  (webhooks: Config['webhooks']) => new Set(Object.values(webhooks).map(({ chat }) => chat.platform)),
);
const platformsOfBots = memoized(
  (bindings: Config['bindings']) =>
    new Set(bindings.flatMap(({ platform, bots }) => (bots.length > 0 ? platform : []))),
);

const takesAlerts = ({ webhooks, bindings }: Config, platform: Platform): boolean =>
  platformsOfWebhooks(webhooks).has(platform) || platformsOfBots(bindings).has(platform);

/**
 * A message or a command, marked with the own thread that it was written in, if any. Where a messenger has no threads,
 * a reply to one of the thread's posts is in it.
 */
export async function inOwnThread<Said extends Origin & Pick<Incoming, 'id' | 'repliesTo'>>(
  { config, store }: Runtime,
  said: Said,
): Promise<Said> {
  const { address, id, repliesTo } = said;
  const post = messengerOf(address.platform).answersInThreads ? address.thread : repliesTo;
  if (post === undefined || post === id || !takesAlerts(config, address.platform)) return said;
  const sessionId = await ownThreadOf(store, address, post);
  return sessionId ? { ...said, address: { ...address, ownThread: { sessionId } } } : said;
}
