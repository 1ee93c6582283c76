import type { WebClient } from '@slack/web-api';
import type { Log } from '../../core/log.js';
import type { Listener } from '../channel.js';
import type { SlackConfig } from './api.js';
import type { Groups } from './groups.js';
import type { Identity } from './identity.js';
import type { Names } from './names.js';
import type { Timing } from './timing.js';

/** What every part of the adapter works with. */
export interface Slack {
  config: SlackConfig;
  web: WebClient;
  names: Names;
  groups: Groups;
  timing: Timing;
  log: Log;
}

/** What the handler of an envelope works with. */
export interface Listening extends Slack {
  bot: Identity;
  listener: Listener;
}
