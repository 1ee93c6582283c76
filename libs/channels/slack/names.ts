import type { WebClient } from '@slack/web-api';
import type { Log } from '../../core/log.js';
import { withDeadline } from '../../core/time.js';
import { toSendError } from './failures.js';

const KEEP_MS = 3_600_000;
const KEEP_FAILURE_MS = 60_000;
const MAX_NAMES = 10_000;

/** Neither rejects: a name that cannot be had in time is the id. */
export interface Names {
  user(id: string): Promise<string>;
  channel(id: string): Promise<string>;
}

export function createNames(web: WebClient, timeoutMs: number, log: Log): Names {
  const cache = new Map<string, { name: Promise<string>; expiresAt: number }>();

  function cached(id: string, lookUp: () => Promise<string | undefined>): Promise<string> {
    const known = cache.get(id);
    if (known && known.expiresAt > Date.now()) return known.name;
    const name = withDeadline({ timeoutMs }, lookUp).then(
      (found) => found || id,
      (error: unknown) => {
        log.warn({ id }, `No name was found, so the id is used. ${toSendError(error).message}`);
        entry.expiresAt = Date.now() + KEEP_FAILURE_MS;
        return id;
      },
    );
    const entry = { name, expiresAt: Date.now() + KEEP_MS };
    if (cache.size >= MAX_NAMES) cache.clear();
    cache.set(id, entry);
    return name;
  }

  return {
    user: (id) =>
      cached(id, async () => {
        const { user } = await web.users.info({ user: id });
        return user?.profile?.display_name || user?.real_name || user?.name;
      }),
    channel: (id) => cached(id, async () => (await web.conversations.info({ channel: id })).channel?.name),
  };
}
