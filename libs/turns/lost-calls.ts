import type { OpenTurn } from '../agent/state.js';
import { plus } from '../spending/budget.js';
import type { ModelCallEvent, Spend, UnsavedCall } from '../store/records.js';
import { type Draft, record } from './draft.js';

// A crash loses a turn's work since its last checkpoint, but the provider still bills the calls. So each renewal of
// the lease notes them in the session's row, and the next holder charges them to the turn.

/** The calls whose cost would be lost with this draft. */
export const unsavedCallsOf = ({ lostCalls, entries }: Draft): UnsavedCall[] => [
  ...lostCalls,
  ...entries.flatMap(({ turnId, event }) => (event.type === 'model_call' ? { turnId, event } : [])),
];

const costOfEvent = ({ usd, inputTokens, outputTokens }: ModelCallEvent): Spend =>
  usd === undefined ? { usd: 0, tokens: inputTokens + outputTokens } : { usd, tokens: 0 };

/** Adds a turn's lost calls to its cost and its timeline. The shared budgets have counted them already. */
export function chargeLostCalls(draft: Draft, turn: OpenTurn): void {
  const { opening, progress } = turn;
  for (const { event } of draft.lostCalls.filter(({ turnId }) => turnId === opening.id)) {
    progress.spent = plus(progress.spent, costOfEvent(event));
    record(draft, turn, event);
  }
  draft.lostCalls = draft.lostCalls.filter(({ turnId }) => turnId !== opening.id);
}
