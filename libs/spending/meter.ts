import { partsFor } from '../channels/parts.js';
import type { Config } from '../config/config.js';
import { newId } from '../core/ids.js';
import type { SessionLease } from '../core/lease.js';
import type { Principal } from '../core/principal.js';
import { Parked } from '../core/waiting.js';
import type { Meter, MeteredCall } from '../models/meter.js';
import { BudgetError, isBilled, usageSoFar } from '../models/meter.js';
import type { Metering, Usage } from '../models/model.js';
import { inLine } from '../store/lines.js';
import type { NewPart, Spend } from '../store/records.js';
import type { Balance, Hold } from '../store/spend.js';
import { budgetLine, callNextSpender, reserve, settle } from '../store/spend.js';
import type { Store } from '../store/store.js';
import type { Cap, Grant, PlannedCall } from './budget.js';
import { affordable, balanceOf, capsFor, costOf, describeCap, grant, judgeShareOf, NO_SPEND, plus } from './budget.js';

const WARN_AT_SHARE = 0.8;
/** Nobody calls the first in a budget's line if the one before was stopped. */
const LONGEST_SLEEP_MS = 30_000;

/** One try of a call, and what it cost. */
export interface Charge {
  call: MeteredCall;
  usage: Usage;
  cost: Spend;
  ms: number;
  cutOff?: true;
}

/** The turn whose calls are metered. */
export interface Spender {
  config: Config;
  store: Store;
  lease: SessionLease;
  principal: Principal;
  agent: string;
  /** What is left of the turn's own limit. */
  left(): Spend;
  /** The judge who would be asked about an answer now, if the turn's answers are judged. */
  judge(): PlannedCall['judge'];
  /**
   * Notes that a try is under way, and what it costs if this process dies. Returns the function that ends it, with its
   * charge or, if it was refused, with none.
   */
  begin(ifLost: Charge): (charge: Charge | undefined) => void;
}

interface Reservation {
  outputTokens: number;
  /** `kept` stays reserved until the turn's next call. */
  settle(cost: Spend, kept: Spend): Promise<void>;
}

const chargeOf = (call: MeteredCall, usage: Usage, ms: number, cutOff?: true): Charge => ({
  call,
  usage,
  cost: costOf(usage, call.price),
  ms,
  cutOff,
});

/**
 * The one meter of a turn. Its own limit is kept in the checkpoint, and the shared budgets in the database. The main
 * model is called only if what it writes can still be judged. While others' calls have reserved what this one needs, it
 * throws `Parked`.
 */
export function meterFor(spender: Spender): Meter {
  /** The latest reservation, which may still hold the judge's share. */
  let lastId: string | undefined;
  return async (metered, signal, run) => {
    const call: PlannedCall = {
      ...metered,
      judge: metered.role === 'main' || metered.precedesJudge ? spender.judge() : undefined,
    };
    const maxOutputTokens = affordable(call, spender.left());
    if (maxOutputTokens === undefined) throw new BudgetError("The turn's budget is spent");
    const ifLost = chargeOf(call, usageSoFar(call, {}), 0, true);
    const hold = { id: newId(), replaces: lastId, owed: ifLost.cost };
    const reservation = await reserveShared(spender, hold, { ...call, maxOutputTokens }, signal);
    lastId = hold.id;

    const metering: Metering = { maxOutputTokens: reservation.outputTokens };
    const startedAt = performance.now();
    const ms = (): number => Math.round(performance.now() - startedAt);
    const end = spender.begin(ifLost);
    let charge: Charge | undefined;
    let kept = call.precedesJudge ? judgeShareOf(call, 0) : NO_SPEND;
    // A turn may end before the try that it has cut off, so that one is charged at once.
    function cutOff(): void {
      charge = chargeOf(call, usageSoFar(call, metering), ms(), true);
      end(charge);
    }
    signal.addEventListener('abort', cutOff);
    try {
      signal.throwIfAborted();
      const reply = await run(metering);
      signal.throwIfAborted();
      charge = chargeOf(call, reply.usage, ms());
      kept = judgeShareOf(call, reply.usage.outputTokens);
      end(charge);
      return reply;
    } catch (error) {
      if (!charge && isBilled(error, metering)) cutOff();
      else if (!charge) end(undefined);
      throw error;
    } finally {
      signal.removeEventListener('abort', cutOff);
      await reservation.settle(charge?.cost ?? NO_SPEND, kept);
    }
  };
}

type Granted = Grant & { balances: Balance[] };

async function reserveShared(
  spender: Spender,
  terms: Omit<Hold, 'keys'>,
  call: PlannedCall,
  signal: AbortSignal,
): Promise<Reservation> {
  const { config, store, lease } = spender;
  const caps = capsFor(config.budgets, spender, new Date());
  if (caps.length === 0) return { outputTokens: call.maxOutputTokens, settle: async () => {} };

  const hold = { ...terms, keys: [...new Set(caps.map(({ key }) => key))] };
  const ask = (): Promise<Granted> => {
    signal.throwIfAborted();
    return reserve(store, lease, hold, (balances) => ({ ...grant(call, caps, balances), balances }));
  };
  const granted = await askInLine(spender, call, caps, ask);
  if ('refusal' in granted) throw new BudgetError('A shared budget is spent');
  return {
    outputTokens: granted.outputTokens,
    settle: (cost, kept) => settle(store, hold, { cost, kept }, warnings(config, caps, granted.balances, cost)),
  };
}

const isBusy = (granted: Grant): boolean => 'refusal' in granted && granted.refusal === 'busy';

async function askInLine(
  { store, lease }: Spender,
  call: PlannedCall,
  caps: readonly Cap[],
  ask: () => Promise<Granted>,
): Promise<Granted> {
  const keys = [...new Set(caps.map(({ key }) => key))];
  const lines = keys.map(budgetLine);
  const result = await inLine<Granted>(
    store,
    lease,
    { lines, mostSleepMs: () => LONGEST_SLEEP_MS },
    async ({ ahead }) => {
      // Other calls have a share kept for them, or finish work that has been paid for, so only the main model's queue up.
      const busyLine = call.role === 'main' ? lines.find((line) => ahead(line) > 0) : undefined;
      if (busyLine) return { line: busyLine };
      const granted = await ask();
      const tightest = caps.find((cap) => 'refusal' in grant(call, [cap], granted.balances)) ?? caps[0];
      return tightest && isBusy(granted) ? { line: budgetLine(tightest.key) } : { got: granted };
    },
  );
  if (!('got' in result)) throw new Parked('budget');

  // What this call has left may be enough for the next, and if the budget is spent, the next has to hear that too.
  if (result.hasWaited) await callNextSpender(store, keys);
  return result.got;
}

/** The outbox takes each key once, so the desk is warned once for each budget and period. */
function warnings(config: Config, caps: readonly Cap[], balances: readonly Balance[], cost: Spend): NewPart[] {
  const desk = config.review.desk?.chat;
  return caps.flatMap((cap) => {
    const spent = plus(balanceOf(cap, balances).spent, cost);
    const isHigh = spent.usd >= cap.limit.usd * WARN_AT_SHARE || spent.tokens >= cap.limit.tokens * WARN_AT_SHARE;
    const text = `A budget has passed 80% (${cap.key}): ${describeCap(cap, spent)}. At the cap, requests are refused.`;
    return desk && isHigh ? partsFor(desk, text, `budget ${cap.key}`) : [];
  });
}
