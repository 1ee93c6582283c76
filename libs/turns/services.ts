import type { Config } from '../config/config.js';
import type { Log } from '../core/log.js';
import type { Redact } from '../core/secrets.js';
import type { LoadedHook } from '../hooks/hooks.js';
import type { WakeQueue } from '../queue/queue.js';
import type { Signals } from '../store/signals.js';
import type { Store } from '../store/store.js';
import type { Telemetry } from './telemetry.js';

/** What every process of Agate is connected to. */
export interface Services {
  /** One object for the life of the process. A reload replaces its sections, so read them when they are needed. */
  config: Config;
  store: Store;
  queue: WakeQueue;
  signals: Signals;
  hooks: LoadedHook[];
  redact: Redact;
  log: Log;
  telemetry: Telemetry;
}
