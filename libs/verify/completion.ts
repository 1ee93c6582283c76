import type { Verdict } from '../core/verdict.js';
import type { Decisions } from '../hooks/events.js';
import type { HookFailure } from '../hooks/hooks.js';

export type Completion =
  | { next: 'deliver' }
  | { next: 'repair'; instruction: string }
  /** `escalation` is set when a hook is the cause. */
  | { next: 'hold'; escalation?: string };

const NO_REASON = 'A hook asked for a review.';

const faultsOf = (verdict: Verdict): string[] =>
  verdict.kind === 'fail' ? [...verdict.misses.map((miss) => `- ${miss}`), verdict.reflection].filter(Boolean) : [];

/** What follows from a verdict and the `PostVerify` decisions. The strictest wins, and nothing turns into a pass. */
export function afterVerdict(
  verdict: Verdict,
  decisions: readonly (Decisions['PostVerify'] | HookFailure)[],
  canRepair: boolean,
): Completion {
  const escalated = decisions.find(({ action }) => action === 'escalate' || action === 'failed');
  if (escalated) return { next: 'hold', escalation: ('reason' in escalated && escalated.reason) || NO_REASON };
  if (verdict.kind === 'verification_error') return { next: 'hold' };
  if (verdict.kind === 'fail' && decisions.some(({ action }) => action === 'accept')) {
    return { next: 'hold', escalation: 'A hook accepted an answer that had failed. Only a person can release it.' };
  }

  const revisions = decisions.flatMap((decision) => (decision.action === 'revise' ? [decision.reason] : []));
  if (verdict.kind === 'pass' && revisions.length === 0) return { next: 'deliver' };
  const wanted = revisions.length > 0 || (verdict.kind === 'fail' && verdict.retryable);
  if (wanted && canRepair) return { next: 'repair', instruction: [...faultsOf(verdict), ...revisions].join('\n') };
  return { next: 'hold', escalation: revisions.join('\n') || undefined };
}

/** What follows from the `Stop` decisions on an answer that is about to be delivered. */
export function afterStop(decisions: readonly (Decisions['Stop'] | HookFailure)[], canRepair: boolean): Completion {
  const failure = decisions.find((decision) => decision.action === 'failed');
  if (failure) return { next: 'hold', escalation: failure.reason };
  const reasons = decisions.flatMap((decision) => (decision.action === 'continue' ? [decision.reason] : []));
  return reasons.length > 0 && canRepair ? { next: 'repair', instruction: reasons.join('\n') } : { next: 'deliver' };
}

/** Adds the misses that `PreVerify` hooks found. A verdict can only get stricter. */
export function withMisses(verdict: Verdict, misses: readonly string[]): Verdict {
  if (misses.length === 0 || verdict.kind === 'verification_error') return verdict;
  if (verdict.kind === 'pass') return { kind: 'fail', misses: [...misses], reflection: '', retryable: true };
  return { ...verdict, misses: [...verdict.misses, ...misses] };
}
