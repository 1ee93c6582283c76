import type { Budget } from '../config/config.js';
import type { Principal } from '../core/principal.js';
import { principalKey } from '../core/principal.js';
import type { MeteredCall } from '../models/meter.js';
import type { Usage } from '../models/model.js';
import type { Spend } from '../store/records.js';
import type { Balance } from '../store/spend.js';

// The arithmetic of budgets. A priced call is reserved in dollars, and an unpriced one in tokens.

/** A call that can pay for less output than this is not worth making. */
const LEAST_OUTPUT_TOKENS = 256;
/** Rather than cut an answer shorter than this, a call waits for others to settle. */
const AMPLE_OUTPUT_TOKENS = 8192;
/** Input is only estimated, and a provider adds framing of its own. */
const INPUT_MARGIN = { factor: 1.25, tokens: 500 };

/** The size of a judgment, as far as it does not depend on the call whose reply is judged. */
const JUDGMENT = { promptTokens: 500, mostEvidenceTokens: 115_000, outputTokens: 1000 };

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

/** A call and, if its reply may be an answer, the judge who would then have to be paid. */
export interface PlannedCall extends MeteredCall {
  judge?: Pick<MeteredCall, 'price'>;
}

/** What is kept back for judging a reply of this length. A judge reads about what the model read, and the reply. */
export function judgeShareOf({ judge, inputTokens }: PlannedCall, outputTokens: number): Spend {
  if (!judge) return NO_SPEND;
  const read = JUDGMENT.promptTokens + Math.min(inputTokens, JUDGMENT.mostEvidenceTokens) + outputTokens;
  return mostCostOf({ price: judge.price, inputTokens: read }, JUDGMENT.outputTokens);
}

const mostCostWithJudge = (call: PlannedCall, outputTokens: number): Spend =>
  plus(mostCostOf(call, outputTokens), judgeShareOf(call, outputTokens));

/** How much output `left` pays for, with its judgment, up to what the call asks. Nothing, if that is too little. */
export function affordable(call: PlannedCall, left: Spend): number | undefined {
  // A provider may report the cost of a call that could not be priced beforehand.
  if (!call.price && left.usd <= 0) return undefined;
  const [least, most] = [mostCostWithJudge(call, 0), mostCostWithJudge(call, call.maxOutputTokens)];
  const shares = (['usd', 'tokens'] as const)
    .filter((unit) => most[unit] > Math.max(0, left[unit]))
    .map((unit) => (left[unit] - least[unit]) / (most[unit] - least[unit]));
  if (shares.length === 0) return call.maxOutputTokens;
  // A transcript cannot be asked to be shorter.
  if (call.role === 'transcription') return undefined;
  const tokens = Math.floor(Math.min(...shares) * call.maxOutputTokens);
  return tokens >= LEAST_OUTPUT_TOKENS ? tokens : undefined;
}

export interface Cap {
  /** Names the budget, its holder and its period. */
  key: string;
  budget: Budget;
  limit: Spend;
}

export function capsFor(budgets: readonly Budget[], who: { principal: Principal; agent: string }, now: Date): Cap[] {
  const holders = {
    user: principalKey(who.principal),
    agent: who.agent,
    installation: 'all',
  };
  return budgets.map((budget) => ({
    key: `${budget.per} ${holders[budget.per]} ${now.toISOString().slice(0, budget.period === 'day' ? 10 : 7)}`,
    budget,
    limit: { usd: budget.usd ?? Number.POSITIVE_INFINITY, tokens: budget.tokens },
  }));
}

export const balanceOf = ({ key }: Cap, balances: readonly Balance[]): Balance =>
  balances.find((each) => each.key === key) ?? { key, spent: NO_SPEND, reserved: NO_SPEND };

export type Grant = { outputTokens: number; amount: Spend } | { refusal: 'spent' | 'busy'; amount?: undefined };

/** What shared caps allow a call. `busy`: there is enough, once the calls under way have given back what they hold. */
export function grant(call: PlannedCall, caps: readonly Cap[], balances: readonly Balance[]): Grant {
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
  // A judge takes the share that was kept for it, since others could spend that while it waited for more.
  const ample = call.role === 'judge' ? JUDGMENT.outputTokens : AMPLE_OUTPUT_TOKENS;
  if (outputTokens < Math.min(atBest, ample)) return { refusal: 'busy' };
  return { outputTokens, amount: mostCostWithJudge(call, outputTokens) };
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
