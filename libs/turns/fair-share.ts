import { Parked } from '../core/waiting.js';
import { isOverFairShare, LANE_LINE } from '../store/lanes.js';
import { joinLine } from '../store/lines.js';
import type { Claim } from './claim.js';

/** Long enough for whoever waits to take the lane. */
const GIVE_WAY_MS = 500;

interface Runner {
  principal: string;
  /** The turn is back from the end of the queue. If it could yield again before it has worked, a busy fleet would do nothing else. */
  hasJustYielded: boolean;
}

/** Runs a principal's turn. It is given the function that parks the turn if they hold more than their share of the lanes. */
export type WithShare = <T>(
  claim: Claim,
  runner: Runner,
  run: (shareLane: () => Promise<void>) => Promise<T>,
) => Promise<T>;

/** Only a principal who has several turns in this process is worth asking the database about. */
export function shareLanes(): WithShare {
  const running = new Map<string, number>();
  function count(principal: string, change: number): void {
    const turns = (running.get(principal) ?? 0) + change;
    if (turns > 0) running.set(principal, turns);
    else running.delete(principal);
  }

  return (claim, { principal, hasJustYielded }, run) => {
    let isOwedStep = hasJustYielded;
    count(principal, 1);
    return run(async () => {
      if (isOwedStep) {
        isOwedStep = false;
        return;
      }
      if (running.get(principal) === 1 || !(await isOverFairShare(claim.store, claim.sessionId))) return;
      await joinLine(claim.store, claim, LANE_LINE, GIVE_WAY_MS);
      throw new Parked('lane');
    }).finally(() => count(principal, -1));
  };
}
