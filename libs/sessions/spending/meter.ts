import type { Turn } from '../../agent/state.js';
import { partsFor } from '../../channels/parts.js';
import { newId } from '../../core/ids.js';
import { backoffMs, pause } from '../../core/time.js';
import { BudgetError, type Meter, type MeteredCall } from '../../models/meter.js';
import type { NewPart, Spend } from '../../store/records.js';
import { type Balance, reserve, settle } from '../../store/spend.js';
import type { Claim } from '../claim.js';
import { record } from '../endings.js';
import {
  affordable,
  balanceOf,
  type Cap,
  capsFor,
  costOf,
  describeCap,
  grant,
  minus,
  NO_SPEND,
  plus,
} from './budget.js';

const WARN_AT_SHARE = 0.8;

interface Reservation {
  outputTokens: number;
  settle(cost: Spend): Promise<void>;
}

/** The one meter of a turn. Its own cap is kept in the checkpoint, and the shared ones in the database. */
export function meterFor(claim: Claim, turn: Turn, limit: Spend, planHash: () => string): Meter {
  const { progress } = turn;
  return async (call, signal, run) => {
    const maxOutputTokens = affordable(call, minus(limit, progress.spent));
    if (maxOutputTokens === undefined) throw new BudgetError("The turn's budget is spent");
    const reservation = await reserveShared(claim, turn, { ...call, maxOutputTokens }, signal);

    const startedAt = performance.now();
    let cost = NO_SPEND;
    try {
      const reply = await run(reservation.outputTokens);
      const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens, usd } = reply.usage;
      cost = costOf(reply.usage, call.price);
      progress.spent = plus(progress.spent, cost);
      record(claim.draft, {
        type: 'model_call',
        role: call.role,
        model: call.model,
        planHash: call.role === 'main' ? planHash() : undefined,
        inputTokens: inputTokens + cacheReadTokens + cacheWriteTokens,
        cachedTokens: cacheReadTokens,
        outputTokens,
        usd: call.price || usd !== undefined ? cost.usd : undefined,
        ms: Math.round(performance.now() - startedAt),
      });
      return reply;
    } catch (error) {
      // A call that we cut off reports no usage, but its input is billed.
      const none = { cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 0 };
      if (signal.aborted) cost = costOf({ ...none, inputTokens: call.inputTokens }, call.price);
      progress.spent = plus(progress.spent, cost);
      throw error;
    } finally {
      await reservation.settle(cost);
    }
  };
}

async function reserveShared(claim: Claim, turn: Turn, call: MeteredCall, signal: AbortSignal): Promise<Reservation> {
  const { config, store } = claim;
  const caps = capsFor(config.budgets, turn.opening, new Date());
  if (caps.length === 0) return { outputTokens: call.maxOutputTokens, settle: async () => {} };

  const hold = { id: newId(), accounts: [...new Set(caps.map(({ account }) => account))] };
  for (let tries = 1; ; tries++) {
    signal.throwIfAborted();
    const granted = await reserve(store, claim, hold, (balances) => ({ ...grant(call, caps, balances), balances }));
    if (!('refusal' in granted)) {
      return {
        outputTokens: granted.outputTokens,
        settle: (cost) => settle(store, hold, cost, warnings(claim, caps, granted.balances, cost)),
      };
    }
    if (granted.refusal === 'spent') throw new BudgetError('A shared budget is spent');
    await pause(backoffMs(tries, 50, 1000), signal);
  }
}

/** The outbox takes each key once, so the desk is warned once for each account. */
function warnings({ config }: Claim, caps: readonly Cap[], balances: readonly Balance[], cost: Spend): NewPart[] {
  const desk = config.review.desk?.chat;
  return caps.flatMap((cap) => {
    const spent = plus(balanceOf(cap, balances).spent, cost);
    const isHigh = spent.usd >= cap.limit.usd * WARN_AT_SHARE || spent.tokens >= cap.limit.tokens * WARN_AT_SHARE;
    const text = `A budget has passed 80% (${cap.account}): ${describeCap(cap, spent)}. At the cap, requests are refused.`;
    return desk && isHigh ? partsFor(desk, text, `budget ${cap.account}`) : [];
  });
}
