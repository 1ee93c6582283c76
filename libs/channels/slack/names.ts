import type { WebClient } from '@slack/web-api';
import type { Log } from '../../core/log.js';
import { withDeadline } from '../../core/time.js';
import { toSendError } from './failures.js';

const KEEP_MS = 3_600_000;
const KEEP_FAILURE_MS = 60_000;
const MAX_NAMES = 10_000;

/** None rejects: a name that cannot be had in time is the id. */
export interface Names {
  user(id: string): Promise<string>;
  channel(id: string): Promise<string>;
  /** Whether Slack says that this user is no bot. False if it cannot be asked. */
  isPerson(id: string): Promise<boolean>;
}

interface Found {
  name?: string;
  isPerson?: boolean;
}

export function createNames(web: WebClient, timeoutMs: number, log: Log): Names {
  const cache = new Map<string, { found: Promise<Found>; expiresAt: number }>();

  function cached(id: string, lookUp: () => Promise<Found>): Promise<Found> {
    const known = cache.get(id);
    if (known && known.expiresAt > Date.now()) return known.found;
    const found = withDeadline({ timeoutMs }, lookUp).catch((error: unknown) => {
      log.warn({ id }, `No name was found, so the id is used. ${toSendError(error).message}`);
      entry.expiresAt = Date.now() + KEEP_FAILURE_MS;
      return {};
    });
    const entry = { found, expiresAt: Date.now() + KEEP_MS };
    if (cache.size >= MAX_NAMES) cache.clear();
    cache.set(id, entry);
    return found;
  }

  const userOf = (id: string): Promise<Found> =>
    cached(id, async () => {
      const { user } = await web.users.info({ user: id });
      return { name: user?.profile?.display_name || user?.real_name || user?.name, isPerson: user?.is_bot === false };
    });

  const channelOf = (id: string): Promise<Found> =>
    cached(id, async () => ({ name: (await web.conversations.info({ channel: id })).channel?.name }));

  return {
    user: async (id) => (await userOf(id)).name || id,
    channel: async (id) => (await channelOf(id)).name || id,
    isPerson: async (id) => (await userOf(id)).isPerson ?? false,
  };
}
