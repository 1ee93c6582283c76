import { messageOf } from '../core/errors.js';
import type { Log } from '../core/log.js';
import { backoffMs, pause } from '../core/time.js';
import type { Health } from './channel.js';

export interface Backoff {
  baseMs: number;
  capMs: number;
}

/**
 * One life of a connection. It calls `up` when it has caught up, rejects when it fails or goes stale, and resolves
 * when the signal aborts, each time after releasing all that it opened. An error's message should name its fix.
 */
export type Connect = (up: () => void, signal: AbortSignal) => Promise<void>;

export interface Connection {
  health(): Health;
  keepUp(connect: Connect, signal: AbortSignal): Promise<void>;
}

/** A life this long shows that the fault has passed, so the next back-off starts from its base. */
const STABLE_MS = 60_000;

/** Rebuilds a connection with capped back-off, for ever. */
export function createConnection(log: Log, backoff: Backoff = { baseMs: 500, capMs: 30_000 }): Connection {
  let health: Health = { state: 'connecting' };

  function up(): void {
    if (health.state !== 'up') log.info('Connected');
    health = { state: 'up' };
  }

  return {
    health: () => health,
    async keepUp(connect, signal) {
      let failures = 0;
      while (!signal.aborted) {
        const startedAt = Date.now();
        try {
          await connect(up, signal);
        } catch (error) {
          if (signal.aborted) break;
          health = { state: 'down', problem: messageOf(error) };
          log.error(`Connection lost, and will be rebuilt. ${health.problem}`);
        }
        failures = Date.now() - startedAt > STABLE_MS ? 1 : failures + 1;
        await pause(backoffMs(failures, backoff.baseMs, backoff.capMs), signal);
      }
      health = { state: 'connecting' };
    },
  };
}
