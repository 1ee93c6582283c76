import { derivedId } from '../core/ids.js';
import type { LimitReason } from '../core/termination.js';
import type { BatchCall } from './batch.js';
import type { Progress, Streak } from './state.js';

const MAX_IDENTICAL_BATCHES = 5;
const MAX_FAILED_BATCHES = 5;

/** How much of a turn's time is left for each kind of work. Tools end first, then the answer, then the judge. */
export interface TimeLeft {
  toolsMs: number;
  answerMs: number;
  judgeMs: number;
}

/** The longest wait that a timer takes. */
const NO_LIMIT_MS = 2 ** 31 - 1;

export function timeLeft(budgetMs: number, judgeTimeoutMs: number, usedMs: number): TimeLeft {
  const left = (by: number): number => Math.min(NO_LIMIT_MS, Math.floor(by - usedMs));
  const answerBy = budgetMs - Math.min(judgeTimeoutMs, budgetMs * 0.2);
  const toolsBy = Number.isFinite(budgetMs) ? answerBy - budgetMs * 0.15 : budgetMs;
  return { toolsMs: left(toolsBy), answerMs: left(answerBy), judgeMs: Math.min(judgeTimeoutMs, left(budgetMs)) };
}

/** The limit that forbids another round, if one does. Cost is the meter's concern, and context the compactor's. */
export function limitReached({ used, streak }: Progress, maxRounds: number, time: TimeLeft): LimitReason | undefined {
  if (streak.failures >= MAX_FAILED_BATCHES) return 'repeated_failure';
  if (streak.identical >= MAX_IDENTICAL_BATCHES) return 'no_progress';
  if (used.rounds >= maxRounds) return 'max_rounds';
  return time.answerMs <= 0 ? 'time_budget_expired' : undefined;
}

/** The limit that makes the next round the last one, in which tools are withheld. */
export function lastRoundBy({ used }: Progress, maxRounds: number, time: TimeLeft): LimitReason | undefined {
  if (used.rounds + 1 >= maxRounds) return 'max_rounds';
  return time.toolsMs <= 0 ? 'time_budget_expired' : undefined;
}

export function nextStreak(streak: Streak, batch: readonly BatchCall[]): Streak {
  const signature = derivedId(JSON.stringify(batch.map(({ name, input, result }) => [name, input, result?.content])));
  return {
    signature,
    identical: signature === streak.signature ? streak.identical + 1 : 1,
    failures: batch.every(({ result }) => result?.isError) ? streak.failures + 1 : 0,
  };
}
