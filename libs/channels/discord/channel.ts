import { messageOf } from '../../core/errors.js';
import type { Log } from '../../core/log.js';
import type { Channel } from '../channel.js';
import { createConnection } from '../connection.js';
import type { DiscordConfig } from './api.js';
import { createApi } from './api.js';
import { createAttachments } from './attachments.js';
import { createDirectory } from './directory.js';
import { createIsMember } from './groups.js';
import { readHistory } from './history.js';
import { createConnect } from './listen.js';
import { createSender } from './send.js';
import { createThreads } from './threads.js';
import { DEFAULT_TIMING, type Timing } from './timing.js';

export function createDiscordChannel(config: DiscordConfig, log: Log, overrides: Partial<Timing> = {}): Channel {
  const timing = { ...DEFAULT_TIMING, ...overrides };
  const api = createApi(config, timing.requestTimeoutMs);
  const directory = createDirectory(api);
  const threads = createThreads(api, directory, log);
  const attachments = createAttachments(api, config.apiUrl, timing.backoff);
  const connection = createConnection(log, timing.backoff);

  return {
    platform: 'discord',
    run: (listener, signal) =>
      connection.keepUp(
        createConnect({ token: config.token, api, directory, threads, attachments, listener, log, timing }),
        signal,
      ),
    health: connection.health,
    ...createSender(api, directory, threads),
    async history({ chat, thread = chat }, beforeMessageId, limit) {
      if (thread === beforeMessageId) return [];
      return readHistory(api, directory, thread, beforeMessageId, limit).catch((error: unknown) => {
        log.warn({ chat, thread }, `Earlier messages could not be read. ${messageOf(error)}`);
        return [];
      });
    },
    isMember: createIsMember(api, directory),
    download: attachments.download,
  };
}
