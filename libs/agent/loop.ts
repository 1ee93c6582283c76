import { agateNote, textOf } from '../core/messages.js';
import type { DeliverableReason, StopReason } from '../core/termination.js';
import { TimeoutError } from '../core/time.js';
import type { Reflection } from '../core/verdict.js';
import { BudgetError } from '../models/meter.js';
import { ModelError, type ModelReply } from '../models/model.js';
import type { Wait } from '../tools/executor.js';
import type { ToolPlan } from '../tools/plan.js';
import { latestBatch, openCalls } from './batch.js';
import { lastRoundBy, limitReached, nextStreak } from './guards.js';
import type { Ports } from './ports.js';
import { callProvider, type Step } from './step.js';

export type LoopEnd =
  | { kind: 'candidate'; reason: DeliverableReason; text: string }
  | { kind: 'stopped'; reason: StopReason }
  | { kind: 'waiting'; wait: Wait };

const CALL_TOO_LONG = agateNote(
  'Your last reply reached the limit of output inside a tool call, so nothing in it was run. Work in smaller calls.',
);

/** Runs rounds until the model has a candidate, a guard ends the turn, or a tool has to wait. */
export async function runLoop(ports: Ports): Promise<LoopEnd> {
  const { state, turn, maxRounds } = ports;
  const { progress } = turn;

  // 1. Prepare input: a batch that a crash or a wait left open comes first.
  let wait = openCalls(state, turn).length > 0 ? await processTools(ports, ports.plan(), true) : undefined;

  while (!wait) {
    // 2. Prepare the call.
    const limit = limitReached(progress, maxRounds, ports.time());
    if (limit) return stopped(limit);
    const step: Step = { plan: ports.plan(), lastBy: lastRoundBy(progress, maxRounds, ports.time()) };

    // 3. Call the provider, with a history compacted to fit it.
    const answered = await callProvider(ports, step).catch((error: unknown) => reasonFor(ports, error));
    if (typeof answered === 'string') return stopped(answered);
    const { reply, prefix } = answered;
    progress.used.rounds++;
    if (reply.lostCalls) {
      state.messages.push(CALL_TOO_LONG);
      progress.streak.failures++;
      continue;
    }

    // 6. Terminate. A candidate does not enter the history: only what is delivered does.
    const end = endOf(reply, step);
    if (end) return end;

    // 4. Process tools, but only once the proposal is safe in the chain. 5. Observe.
    state.messages.push({ role: 'assistant', content: reply.content, prefix });
    if (reply.stop === 'paused') continue;
    progress.batches++;
    await ports.checkpoint();
    wait = await processTools(ports, step.plan, false);
  }
  return { kind: 'waiting', wait };
}

async function processTools(ports: Ports, plan: ToolPlan, resumed: boolean): Promise<Wait | undefined> {
  const wait = await ports.execute(openCalls(ports.state, ports.turn), plan, resumed);
  if (!wait) await observe(ports);
  return wait;
}

async function observe({ state, turn, reflect, checkpoint }: Ports): Promise<void> {
  const { progress } = turn;
  progress.streak = nextStreak(progress.streak, latestBatch(state, turn));
  const reflection = await reflect();
  if (reflection) {
    progress.reflection = reflection;
    state.messages.push(agateNote(notesOf(reflection)));
  }
  await checkpoint();
}

const notesOf = ({ hypotheses, nextCheck }: Reflection): string =>
  ['Working notes, not yet verified.', ...hypotheses.map((each) => `- ${each}`), `Next check: ${nextCheck}`].join('\n');

const stopped = (reason: StopReason): LoopEnd => ({ kind: 'stopped', reason });

function endOf({ stop, content }: ModelReply, { lastBy }: Step): LoopEnd | undefined {
  const text = textOf(content);
  switch (stop) {
    case 'tool_calls':
    case 'paused':
      return lastBy && stopped(lastBy);
    case 'refusal':
      return stopped('model_refusal');
    case 'length':
    case 'context_full':
      return text.trim() === ''
        ? stopped('context_exhausted')
        : { kind: 'candidate', reason: 'actionable_partial', text };
    case 'end':
      return { kind: 'candidate', reason: lastBy ? 'forced_text' : 'natural', text };
  }
}

/** Any other error is not the provider's, and is thrown on. */
function reasonFor({ signal, log }: Ports, err: unknown): StopReason {
  signal.throwIfAborted();
  if (err instanceof TimeoutError) return 'time_budget_expired';
  if (err instanceof BudgetError) return 'cost_budget_exceeded';
  if (!(err instanceof ModelError)) throw err;
  log.error({ err, kind: err.kind }, 'The model could not be used');
  if (err.kind === 'billing') return 'billing_error';
  return err.kind === 'context_overflow' ? 'context_exhausted' : 'provider_error';
}
