import { backoffMs, pause } from '../core/time.js';
import { countLiveLeases } from '../store/lanes.js';
import { liveLocks, tryLock, unlock } from '../store/locks.js';
import { STANDALONE_LOCKS } from '../store/sessions.js';
import type { Claim } from '../turns/claim.js';
import type { TurnRunner } from '../turns/run.js';

// The queue counts only the turns that it hands out. A standalone process, such as a terminal with no daemon, runs its
// own turns, so they are counted here: each takes one of `lanes.global` numbered locks, and so does every worker's turn
// that begins meanwhile. A turn waits with its session claimed, so that no worker takes it for a stalled one.

const LANE = 'lane ';
const PLACE = `${LANE}place `;
const WORKER = `${LANE}worker `;

async function freePlace({ store, config }: Claim): Promise<string | undefined> {
  const locks = await liveLocks(store, LANE);
  const taken = locks.filter((lock) => lock.startsWith(PLACE));
  const inLine = locks.length - taken.length;
  const others = Math.max(0, (await countLiveLeases(store)) - inLine);
  if (others + taken.length >= config.lanes.global) return undefined;
  // Always the first free one, so that of two turns that saw the same room only one gets in.
  let number = 0;
  while (taken.includes(PLACE + number)) number++;
  return PLACE + number;
}

async function takePlace(claim: Claim): Promise<string> {
  for (let tries = 1; ; tries++) {
    claim.signal.throwIfAborted();
    const place = await freePlace(claim);
    if (place !== undefined && (await tryLock(claim.store, claim, place))) return place;
    await pause(backoffMs(tries, 20, 300), claim.signal);
  }
}

const counted =
  (role: string, runTurn: TurnRunner): TurnRunner =>
  async (claim, start) => {
    const ticket = role + claim.sessionId;
    const held = [ticket];
    try {
      await tryLock(claim.store, claim, ticket);
      held.push(await takePlace(claim));
      return await runTurn(claim, start);
    } finally {
      await unlock(claim.store, claim, held);
    }
  };

/** Holds a place in the global lane for a turn that did not come off the queue. */
export const withOwnLane = (runTurn: TurnRunner): TurnRunner => counted(STANDALONE_LOCKS, runTurn);

/** For a worker's turns. It leaves standalone processes their places in the global lane. */
export const sharingLanes =
  (runTurn: TurnRunner): TurnRunner =>
  (claim, start) =>
    (claim.fleet.hasStandalone ? counted(WORKER, runTurn) : runTurn)(claim, start);
