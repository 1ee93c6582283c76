import { WebClient } from '@slack/web-api';
import type { Log } from '../../core/log.js';
import type { Channel } from '../channel.js';
import { createConnection } from '../connection.js';
import { whileLive } from '../while-live.js';
import type { SlackConfig } from './api.js';
import { oneAttempt } from './api.js';
import { createBusy } from './busy.js';
import type { Slack } from './context.js';
import { failSend, toSendError } from './failures.js';
import { download } from './files.js';
import { createGroups } from './groups.js';
import { readHistory } from './history.js';
import { listen } from './listen.js';
import { createNames } from './names.js';
import { edit, remove, send } from './send.js';
import { TIMING, type Timing } from './timing.js';

export function createSlackChannel(config: SlackConfig, log: Log, overrides: Partial<Timing> = {}): Channel {
  const timing = { ...TIMING, ...overrides };
  const options = oneAttempt(config.apiUrl, timing.callMs, log);
  const web = new WebClient(config.botToken, options);
  const names = createNames(web, timing.nameMs, log);
  const groups = createGroups(web);
  const slack: Slack = { config, web, names, groups, timing, log };
  const connection = createConnection(log, timing.backoff);
  const showBusy = createBusy(web);
  const webWhileLive = (assertLive: () => void): WebClient =>
    new WebClient(config.botToken, {
      ...options,
      fetch: (url, init) => whileLive(assertLive, (signal) => fetch(url, { ...init, signal }), init?.signal),
    });

  return {
    platform: 'slack',
    run: (listener, signal) => connection.keepUp((up, life) => listen(slack, listener, up, life), signal),
    health: connection.health,
    send(to, part, attempt) {
      const { assertLive } = attempt;
      return send({ ...slack, web: assertLive ? webWhileLive(assertLive) : web }, to, part, attempt).catch(failSend);
    },
    edit: (at, messageId, part) => edit(web, at, messageId, part).catch(failSend),
    remove: (at, messageId) => remove(web, at, messageId).catch(failSend),
    showBusy: (at, messageId, busy) => showBusy(at, messageId, busy).catch(failSend),
    history: (thread, beforeMessageId, limit) =>
      readHistory(web, names, thread, beforeMessageId, limit).catch((error: unknown) => {
        log.warn(thread, `The thread's earlier messages cannot be read. ${toSendError(error).message}`);
        return [];
      }),
    isMember: groups.isMember,
    download: (file, maxBytes, signal) => download(slack, file, maxBytes, signal),
  };
}
