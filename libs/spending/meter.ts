import { partsFor } from '../channels/parts.js';
import type { Config } from '../config/config.js';
import { newId } from '../core/ids.js';
import type { SessionLease } from '../core/lease.js';
import type { Principal } from '../core/principal.js';
import { Parked } from '../core/waiting.js';
import type { Meter, MeteredCall } from '../models/meter.js';
import { BudgetError } from '../models/meter.js';
import type { Usage } from '../models/model.js';
import { inLine } from '../store/lines.js';
import type { NewPart, Spend } from '../store/records.js';
import type { Balance } from '../store/spend.js';
import { budgetLine, callNextSpender, reserve, settle } from '../store/spend.js';
import type { Store } from '../store/store.js';
import type { Cap, Grant, PlannedCall } from './budget.js';
import { affordable, balanceOf, capsFor, costOf, describeCap, grant, judgeShareOf, NO_SPEND, plus } from './budget.js';

const WARN_AT_SHARE = 0.8;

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
  /** `used` is missing for a call that was cut off. */
  charge(call: MeteredCall, cost: Spend, used?: { usage: Usage; ms: number }): void;
}

interface Reservation {
  outputTokens: number;
  /** `kept` stays reserved until the turn's next call. */
  settle(cost: Spend, kept: Spend): Promise<void>;
}

/**
 * The one meter of a turn. Its own limit is kept in the checkpoint, and the shared budgets in the database. The main
 * model is called only if what it writes can still be judged. While others' calls have reserved what this one needs, it
 * throws `Parked`.
 */
export function meterFor(spender: Spender): Meter {
  const reservationId = newId();
  return async (metered, signal, run) => {
    const call: PlannedCall = {
      ...metered,
      judge: metered.role === 'main' || metered.precedesJudge ? spender.judge() : undefined,
    };
    const maxOutputTokens = affordable(call, spender.left());
    if (maxOutputTokens === undefined) throw new BudgetError("The turn's budget is spent");
    const reservation = await reserveShared(spender, reservationId, { ...call, maxOutputTokens }, signal);

    const startedAt = performance.now();
    let [cost, kept] = [NO_SPEND, call.precedesJudge ? judgeShareOf(call, 0) : NO_SPEND];
    // A call that we cut off reports no usage, but its input is billed. The turn may end before the call has settled.
    function chargeInput(): void {
      const none = { cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 0 };
      cost = costOf({ ...none, inputTokens: call.inputTokens }, call.price);
      spender.charge(call, cost);
    }
    signal.addEventListener('abort', chargeInput);
    try {
      const reply = await run(reservation.outputTokens);
      signal.throwIfAborted();
      const { usage } = reply;
      [cost, kept] = [costOf(usage, call.price), judgeShareOf(call, usage.outputTokens)];
      spender.charge(call, cost, { usage, ms: Math.round(performance.now() - startedAt) });
      return reply;
    } finally {
      signal.removeEventListener('abort', chargeInput);
      await reservation.settle(cost, kept);
    }
  };
}

async function reserveShared(
  spender: Spender,
  id: string,
  call: PlannedCall,
  signal: AbortSignal,
): Promise<Reservation> {
  const { config, store, lease } = spender;
  const caps = capsFor(config.budgets, spender, new Date());
  const [first] = caps;
  if (!first) return { outputTokens: call.maxOutputTokens, settle: async () => {} };

  const hold = { id, keys: [...new Set(caps.map(({ key }) => key))] };
  const lines = hold.keys.map(budgetLine);
  signal.throwIfAborted();
  const result = await inLine<Grant & { balances: Balance[] }>(store, lease, lines, async ({ ahead }) => {
    // Other calls have a share kept for them, or finish work that has been paid for, so only the main model's queue up.
    const busyLine = call.role === 'main' ? lines.find((line) => ahead(line) > 0) : undefined;
    if (busyLine) return { line: busyLine };
    const granted = await reserve(store, lease, hold, (balances) => ({ ...grant(call, caps, balances), balances }));
    if (!('refusal' in granted) || granted.refusal === 'spent') return { got: granted };
    const tightest = caps.find((cap) => 'refusal' in grant(call, [cap], granted.balances)) ?? first;
    return { line: budgetLine(tightest.key) };
  });
  if (!('got' in result)) throw new Parked('budget');

  // What this call has left may be enough for the next, and if the budget is spent, the next has to hear that too.
  if (result.hasWaited) await callNextSpender(store, hold.keys);
  const granted = result.got;
  if ('refusal' in granted) throw new BudgetError('A shared budget is spent');
  return {
    outputTokens: granted.outputTokens,
    settle: (cost, kept) => settle(store, hold, { cost, kept }, warnings(config, caps, granted.balances, cost)),
  };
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
