import type { GatewayInfo } from './payloads.js';

// Discord resets the token of a bot that identifies, and so starts a new session, over 1,000 times in a day.

const BURST = 10;
/** The share of the daily allowance that is never spent. */
const RESERVE = 0.25;

export interface IdentifyPace {
  /** Discord allows one in five seconds. */
  identifySpacingMs: number;
  /** Once a burst is spent, one more is allowed this often. */
  identifyRefillMs: number;
}

/** Returns a function that books the next identify, and says how long to wait for it. */
export function createIdentifyPacer({ identifySpacingMs, identifyRefillMs }: IdentifyPace): (nowMs: number) => number {
  let earliestMs = 0;
  let refilledAtMs = 0;
  return (nowMs) => {
    const atMs = Math.max(nowMs, earliestMs, refilledAtMs - (BURST - 1) * identifyRefillMs);
    earliestMs = atMs + identifySpacingMs;
    refilledAtMs = Math.max(refilledAtMs, atMs) + identifyRefillMs;
    return atMs - nowMs;
  };
}

/** Discord's own count covers what the pacer cannot see: restarts, and other programs with the same token. */
export function checkIdentifyAllowance({ session_start_limit: limit }: GatewayInfo): void {
  if (limit.remaining > limit.total * RESERVE) return;
  throw new Error(
    `Only ${limit.remaining} of the day's ${limit.total} Discord logins are left, and using them up would reset the ` +
      `token. Agate connects again in ${Math.ceil(limit.reset_after / 60_000)} minutes. ` +
      'Look for a restart loop, or for another program that uses this token.',
  );
}
