import type { Backoff } from '../connection.js';
import type { IdentifyPace } from './identify.js';

export interface Timing extends IdentifyPace {
  backoff: Backoff;
  requestTimeoutMs: number;
  /** A socket that says nothing for this long is rebuilt. Discord answers a heartbeat about every 41 s. */
  silenceMs: number;
  /** How long a new session waits for its guilds, of which one may be in an outage. */
  guildWaitMs: number;
  /** When to tell Discord that an answer is coming. It allows three seconds, travel included. */
  deferAfterMs: number;
}

export const DEFAULT_TIMING: Timing = {
  backoff: { baseMs: 500, capMs: 30_000 },
  requestTimeoutMs: 30_000,
  silenceMs: 60_000,
  guildWaitMs: 10_000,
  deferAfterMs: 1500,
  identifySpacingMs: 5000,
  identifyRefillMs: 5 * 60_000,
};
