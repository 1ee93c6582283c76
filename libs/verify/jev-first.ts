import { TimeoutError, withDeadline } from '../core/time.js';
import { Parked } from '../core/waiting.js';
import { BudgetError } from '../models/meter.js';
import { addUsage } from './ask-twice.js';
import { type Case, type Judge, type Judgment, unusable } from './judge.js';

/** The least probability of `supported` at which Jev's pass stands. */
const PLAIN_SUPPORT = 0.8;

/** Jev gets this share of the judgment's time, up to the limit, and the LLM judge keeps the rest. */
const JEV_TIME = { share: 0.25, mostMs: 10_000 };
/** A call that is cut off settles its reservation before the next call takes that over. */
const SETTLE_MS = 2000;

export const jevTimeoutMs = (judgmentMs: number): number => Math.min(JEV_TIME.mostMs, judgmentMs * JEV_TIME.share);

/** Why Jev's judgment does not settle the case, if it does not. */
export function doubtAbout({ verdict, passProbability = 0 }: Judgment): string | undefined {
  if (verdict.kind === 'verification_error') return verdict.problem;
  if (verdict.kind === 'fail') return 'Jev did not support the answer.';
  return passProbability >= PLAIN_SUPPORT ? undefined : 'Jev was in doubt.';
}

function causeOf(error: unknown): string {
  if (error instanceof TimeoutError) return 'Jev did not reply in time.';
  const isMoney = error instanceof BudgetError || error instanceof Parked;
  return isMoney ? 'The budget could not pay for both judges.' : 'The call to Jev failed.';
}

export interface JevFirst {
  jev: Judge;
  llm: Judge;
  /** The time for the whole judgment. */
  timeoutMs: number;
  /** Hears why a case goes on, and of any error behind that. If it throws, so does the judgment. */
  onGoingOn(why: string, error?: unknown): void;
}

/** Jev passes what it plainly supports, and the LLM judge decides everything else. The verdict names who gave it. */
export function jevFirst({ jev, llm, timeoutMs, onGoingOn }: JevFirst): Judge {
  async function askJev(given: Case, signal: AbortSignal): Promise<Judgment & { error?: unknown }> {
    const deadline = { timeoutMs: jevTimeoutMs(timeoutMs), signal, graceMs: Math.min(SETTLE_MS, timeoutMs / 10) };
    try {
      return await withDeadline(deadline, (own) => jev.judge(given, own));
    } catch (error) {
      signal.throwIfAborted();
      return { verdict: unusable(causeOf(error)), error };
    }
  }

  return {
    name: `${jev.name} then ${llm.name}`,
    async judge(given, signal) {
      const first = await askJev(given, signal);
      const wentOn = doubtAbout(first);
      if (wentOn === undefined) return { ...first, verdict: { kind: 'pass', judge: jev.name } };
      onGoingOn(wentOn, first.error);
      const second = await llm.judge(given, signal);
      const usage = first.usage && second.usage ? addUsage(first.usage, second.usage) : (second.usage ?? first.usage);
      return { ...second, verdict: { ...second.verdict, judge: llm.name }, usage, wentOn };
    },
  };
}
