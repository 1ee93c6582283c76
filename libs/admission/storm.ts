import { messengerOf } from '../channels/messengers.js';
import { addressKey } from '../core/address.js';
import { derivedId } from '../core/ids.js';
import { principalKeyOf } from '../core/principal.js';
import type { Runtime } from '../sessions/runtime.js';
import { countAlert, waitingIn } from '../store/alerts.js';
import type { Envelope } from './arrival.js';
import { stormTitle } from './notices.js';

// However many alerts a bot or a webhook sends in a minute, each is stored, and they start at most 3 * limit + 1 turns.

/** An alert starts a turn `at_once`, or is gathered until its minute is over: in its own thread, or in the storm's. */
export type Course = 'at_once' | 'gather' | 'storm';

/** In each minute, the first alerts of `limit` threads go at once, and so do `limit` further ones for those threads. */
export function courseOf(started: readonly string[], sessionId: string, limit: number): Course {
  const threads = new Set(started);
  if (!threads.has(sessionId)) return threads.size < limit ? 'at_once' : 'storm';
  return started.length - threads.size < limit ? 'at_once' : 'gather';
}

export interface Routed {
  envelope: Envelope;
  /** How many alerts its sender has sent in this minute, with this one. */
  count: number;
  minuteEndsAt: Date;
  /** Set if it is to start no turn before then. */
  gathersUntil?: Date;
  isEcho?: boolean;
}

const HOUR_MS = 3_600_000;

/** A sender has one storm thread for each hour, so that a new storm is not buried in the thread of an old one. */
function inStormThread(envelope: Envelope, minuteEndsAt: Date): Envelope {
  const { asker, messageId } = envelope;
  const { platform, chat, thread } = asker.address;
  const { answersInThreads, threadsMayBePrivate } = messengerOf(platform);
  // What was posted in a thread that may be private is never answered outside it.
  if (threadsMayBePrivate && thread !== undefined && thread !== messageId) return envelope;
  const place = { platform, chat, thread: answersInThreads ? undefined : thread };
  const hour = Math.floor(minuteEndsAt.getTime() / HOUR_MS);
  const sessionId = derivedId('storm', principalKeyOf(asker), addressKey(place), hour);
  const ownThread = { sessionId, title: stormTitle(asker.person.name) };
  return { ...envelope, sessionId, asker: { ...asker, address: { ...place, ownThread } } };
}

const windowKeyOf = ({ asker }: Envelope): string => derivedId(principalKeyOf(asker), asker.address.chat);

/** Counts an alert, and says where to store it. */
export async function routeAlert({ store, config }: Runtime, envelope: Envelope): Promise<Routed> {
  const { sessionId } = envelope;
  const course = ({ started }: { started: string[] }): Course =>
    courseOf(started, sessionId, config.limits.alertThreadsPerMinute);
  const window = await countAlert(store, windowKeyOf(envelope), sessionId, (each) => course(each) === 'at_once');
  const { count, until } = window;
  return {
    envelope: course(window) === 'storm' ? inStormThread(envelope, until) : envelope,
    count,
    minuteEndsAt: until,
    gathersUntil: course(window) === 'at_once' ? undefined : until,
  };
}

/** No bot replies to one answer with this many posts. */
const MORE_THAN_ECHOES = 20;
/** Long enough for a steady stream of alerts to bring one that cannot be an echo. */
export const ECHO_WAIT_MS = 5 * 60_000;

/**
 * For a post that may be a bot's reply to Agate, as each post of a storm seems to be. It waits in the storm's thread,
 * and `isEcho` unless so many have come that they are a storm.
 */
export async function routeEcho({ store }: Runtime, own: Envelope): Promise<Routed> {
  const { count, until } = await countAlert(store, windowKeyOf(own), own.sessionId, () => false);
  const envelope = inStormThread(own, until);
  // Posts that come together do not see each other waiting, but each has its own count.
  const isEcho = count < MORE_THAN_ECHOES && (await waitingIn(store, envelope.sessionId)).rows + 1 < MORE_THAN_ECHOES;
  const gathersUntil = isEcho ? new Date(Date.now() + ECHO_WAIT_MS) : until;
  return { envelope, count, minuteEndsAt: until, gathersUntil, isEcho };
}
