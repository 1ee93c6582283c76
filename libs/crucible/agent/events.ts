import type { StopReason } from '../../core/termination.js';
import type { Usage as ModelUsage } from '../../models/model.js';
import type { TimelineEvent } from '../../store/records.js';
import { type Usage, usageOf } from '../evidence.js';

// What an experiment reads from a conversation's timeline.

/** These say nothing about the agent. */
const OUTAGES: readonly StopReason[] = ['provider_error', 'billing_error', 'internal_error'];

export function outageIn(events: readonly TimelineEvent[]): string | undefined {
  for (const event of events) {
    if (event.type === 'candidate' && event.verdict.kind === 'verification_error') return event.verdict.problem;
    const outcome = event.type === 'outcome' ? event.outcome : undefined;
    if (outcome?.kind === 'stopped' && OUTAGES.includes(outcome.reason)) return `A turn ended as ${outcome.reason}.`;
  }
  return undefined;
}

export const usageIn = (events: readonly TimelineEvent[]): Usage =>
  usageOf(
    events
      .filter((event) => event.type === 'model_call')
      .map(({ inputTokens, outputTokens, usd }) => ({ usage: { calls: 1, tokens: inputTokens + outputTokens, usd } })),
  );

/** For a model that the experiment calls itself, and so is in no timeline. */
export const usageOfCall = ({
  inputTokens,
  cacheReadTokens,
  cacheWriteTokens,
  outputTokens,
  usd,
}: ModelUsage): Usage => ({
  calls: 1,
  tokens: inputTokens + cacheReadTokens + cacheWriteTokens + outputTokens,
  usd: usd ?? 0,
});
