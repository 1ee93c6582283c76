import type { Budget } from '../../config/config.js';
import type { Asker } from '../../core/address.js';
import type { MeteredCall } from '../../models/meter.js';
import type { Usage } from '../../models/model.js';
import type { Spend } from '../../store/records.js';
import type { Balance } from '../../store/spend.js';

// The arithmetic of budgets. A priced call is reserved in dollars, and an unpriced one in tokens.

/** A call that can pay for less output than this is not worth making. */
const LEAST_OUTPUT_TOKENS = 256;
/** Rather than cut an answer shorter than this, a call waits for others to settle. */
const AMPLE_OUTPUT_TOKENS = 8192;
/** Input is only estimated, and a provider adds framing of its own. */
const INPUT_MARGIN = { factor: 1.25, tokens: 500 };

export const NO_SPEND: Spend = { usd: 0, tokens: 0 };
export const plus = (a: Spend, b: Spend): Spend => ({ usd: a.usd + b.usd, tokens: a.tokens + b.tokens });
export const minus = (a: Spend, b: Spend): Spend => ({ usd: a.usd - b.usd, tokens: a.tokens - b.tokens });

export function costOf(usage: Usage, price: MeteredCall['price']): Spend {
  const usd = usage.usd ?? price?.(usage);
  const tokens = usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens + usage.outputTokens;
  return { usd: usd ?? 0, tokens: price ? 0 : tokens };
}

/** The input is counted at its dearer rate, since it is not known whether it will be written to a cache. */
export function mostCostOf(
  { price, inputTokens: estimate }: Pick<MeteredCall, 'price' | 'inputTokens'>,
  outputTokens: number,
): Spend {
  const inputTokens = Math.ceil(estimate * INPUT_MARGIN.factor) + INPUT_MARGIN.tokens;
  if (!price) return { usd: 0, tokens: inputTokens + outputTokens };
  const none = { inputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens };
  return {
    usd: Math.max(price({ ...none, inputTokens }), price({ ...none, cacheWriteTokens: inputTokens })),
    tokens: 0,
  };
}

/** About how long a prompt `amount` pays for. */
export function promptTokensFor(amount: Spend, price: MeteredCall['price']): number {
  const [inputTokens, unit] = [100_000, price ? 'usd' : 'tokens'] as const;
  return (inputTokens * amount[unit]) / mostCostOf({ price, inputTokens }, 0)[unit];
}

/** How much output `left` pays for, up to what the call asks. Nothing, if that is too little. */
export function affordable(call: MeteredCall, left: Spend): number | undefined {
  // A provider may report the cost of a call that could not be priced beforehand.
  if (!call.price && left.usd <= 0) return undefined;
  const unit = call.price ? 'usd' : 'tokens';
  const [least, most] = [mostCostOf(call, 0)[unit], mostCostOf(call, call.maxOutputTokens)[unit]];
  if (most <= left[unit]) return call.maxOutputTokens;
  const tokens = Math.floor(((left[unit] - least) / (most - least)) * call.maxOutputTokens);
  return tokens >= LEAST_OUTPUT_TOKENS ? tokens : undefined;
}

export interface Cap {
  account: string;
  budget: Budget;
  limit: Spend;
}

export function capsFor(budgets: readonly Budget[], who: { asker: Asker; agent: string }, now: Date): Cap[] {
  const holders = {
    user: `${who.asker.address.platform}:${who.asker.person.id}`,
    agent: who.agent,
    installation: 'all',
  };
  return budgets.map((budget) => ({
    account: `${budget.per} ${holders[budget.per]} ${now.toISOString().slice(0, budget.period === 'day' ? 10 : 7)}`,
    budget,
    limit: { usd: budget.usd ?? Number.POSITIVE_INFINITY, tokens: budget.tokens },
  }));
}

export const balanceOf = ({ account }: Cap, balances: readonly Balance[]): Balance =>
  balances.find((each) => each.account === account) ?? { account, spent: NO_SPEND, reserved: NO_SPEND };

export type Grant = { outputTokens: number; amount: Spend } | { refusal: 'spent' | 'busy'; amount?: undefined };

/** What shared caps allow a call. `busy`: there is enough, once the calls under way have given back what they hold. */
export function grant(call: MeteredCall, caps: readonly Cap[], balances: readonly Balance[]): Grant {
  const within = (used: (balance: Balance) => Spend): number | undefined => {
    const left = caps.map((cap) => minus(cap.limit, used(balanceOf(cap, balances))));
    return affordable(call, {
      usd: Math.min(...left.map(({ usd }) => usd)),
      tokens: Math.min(...left.map(({ tokens }) => tokens)),
    });
  };
  const atBest = within(({ spent }) => spent);
  if (atBest === undefined) return { refusal: 'spent' };
  const outputTokens = within(({ spent, reserved }) => plus(spent, reserved)) ?? 0;
  if (outputTokens < Math.min(atBest, AMPLE_OUTPUT_TOKENS)) return { refusal: 'busy' };
  return { outputTokens, amount: mostCostOf(call, outputTokens) };
}

export function describeSpend({ usd, tokens }: Spend): string {
  const dollars = `$${usd.toFixed(usd < 1 ? 4 : 2)}`;
  if (tokens === 0) return dollars;
  const unpriced = `${Math.round(tokens).toLocaleString('en-US')} tokens of a model with no known price`;
  return usd === 0 ? unpriced : `${dollars} and ${unpriced}`;
}

export function describeCap({ budget, limit }: Cap, spent: Spend): string {
  const of = spent.tokens > 0 || budget.usd === undefined ? `${limit.tokens.toLocaleString('en-US')} tokens` : '';
  const cap = [budget.usd === undefined ? '' : `$${budget.usd}`, of].filter(Boolean).join(' or ');
  return `${describeSpend(spent)} spent, of ${cap} per ${budget.per} and ${budget.period}`;
}
