import type { Log } from '../../core/log.js';
import { redactor } from '../../core/secrets.js';
import { withDeadline } from '../../core/time.js';
import { type Channel, DownloadError, type Listener } from '../channel.js';
import { type Backoff, createConnection } from '../connection.js';
import { fetchFile } from '../download.js';
import { answerEach } from '../groups.js';
import { createClient, type TelegramConfig } from './client.js';
import { explain, refusedWith, toSendError } from './errors.js';
import { createForums } from './forums.js';
import { isInChat } from './groups.js';
import { createPoller, type PollTiming } from './poll.js';
import { createReceiver } from './receive.js';
import { createSender } from './send.js';

export interface Timing extends PollTiming {
  uploadTimeoutMs: number;
  backoff?: Backoff;
}

const TIMING: Timing = { pollSeconds: 25, callTimeoutMs: 15_000, storeTimeoutMs: 60_000, uploadTimeoutMs: 120_000 };

export function createTelegramChannel(config: TelegramConfig, log: Log, overrides: Partial<Timing> = {}): Channel {
  const timing = { ...TIMING, ...overrides };
  const client = createClient(config, timing.callTimeoutMs);
  const connection = createConnection(log, timing.backoff);
  const redact = redactor([config.token]);
  const forums = createForums(client);
  let listener: Listener | undefined;

  const reportMove = (fromChat: string, toChat: string): Promise<void> =>
    withDeadline({ timeoutMs: timing.callTimeoutMs }, () => listener?.moved(client.account, fromChat, toChat));

  return {
    platform: 'telegram',
    health: connection.health,
    ...createSender(client, forums, reportMove, timing.uploadTimeoutMs),

    run(reportTo, signal) {
      listener = reportTo;
      const receive = createReceiver(client, forums, config.token, reportTo, log);
      return connection.keepUp(createPoller(client, receive, log, timing), signal);
    },

    // The Bot API cannot read a chat's past, so a topic's title is all there is.
    async history(thread) {
      const title = forums.titleOf(thread);
      return title ? [title] : [];
    },

    isMember: (userId, groups) => answerEach(groups, (chat) => isInChat(client, chat, userId).catch(toSendError)),

    async download({ ref }, maxBytes, signal) {
      try {
        const { file_path: path } = await client.call((api, deadline) => api.getFile(ref, deadline), { signal });
        if (!path) throw new DownloadError('unreadable', 'Telegram no longer has the file.');
        return await fetchFile(client.fileUrl(path), maxBytes, { signal });
      } catch (error) {
        if (error instanceof DownloadError) throw new DownloadError(error.kind, redact(error.message));
        throw refusedWith(error, /file is too big/)
          ? new DownloadError('too_large', 'Telegram lets bots download files of up to 20 MB.')
          : new DownloadError('unreadable', explain(error));
      }
    },
  };
}
