import { usageOf } from '../crucible/evidence.js';
import type { Cost } from './result.js';

/** What a command may spend, on the agent, its judge, the auditor and the grader together. */
export interface Budget {
  /** `tokens` bounds the models that have no price. */
  readonly limit: Pick<Cost, 'usd' | 'tokens'>;
  spent(): Cost;
  charge(cost: Cost): void;
  isSpent(): boolean;
}

export const totalOf = (costs: readonly Cost[]): Cost => usageOf(costs.map((usage) => ({ usage })));

export function openBudget(limit: Budget['limit'], spentBefore: Cost = totalOf([])): Budget {
  let spent = spentBefore;
  return {
    limit,
    spent: () => spent,
    charge(cost) {
      spent = totalOf([spent, cost]);
    },
    isSpent: () => spent.usd >= limit.usd || spent.tokens >= limit.tokens,
  };
}
