import { agateNote, textOf, toolCallsOf } from '../core/messages.js';
import type { DeliverableReason, StopReason } from '../core/termination.js';
import { TimeoutError } from '../core/time.js';
import type { Reflection } from '../core/verdict.js';
import { BudgetError } from '../models/meter.js';
import { ModelError, type ModelReply, mayPass } from '../models/model.js';
import type { Wait } from '../tools/executor.js';
import { beginBatch, latestBatch, openCalls } from './batch.js';
import { lastRoundBy, limitReached, nextStreak } from './guards.js';
import { addWork } from './history.js';
import type { Ports } from './ports.js';
import type { Answered } from './step.js';
import { callProvider, type Step } from './step.js';

export type LoopEnd =
  | { kind: 'candidate'; reason: DeliverableReason; text: string }
  /** `fault` says how the provider failed, where it did. */
  | { kind: 'stopped'; reason: StopReason; fault?: ModelError }
  | { kind: 'waiting'; wait: Wait }
  | { kind: 'silent' };

const CALL_TOO_LONG = agateNote(
  'Your last reply reached the limit of output inside a tool call, so nothing in it was run. Work in smaller calls.',
);

/**
 * Runs rounds until the model has a candidate or stays silent, a guard ends the turn, or a tool has to wait for a
 * person or a sub-agent. A port that throws `Parked` ends it too, and leaves a state from which it can run again.
 */
export async function runLoop(ports: Ports): Promise<LoopEnd> {
  for (;;) {
    // 1. Prepare input. A batch that a crash or a wait left open is finished first.
    const stillWaiting = await finishOpenBatch(ports);
    if (stillWaiting) return { kind: 'waiting', wait: stillWaiting };
    if (ports.turn.progress.staysSilent) return { kind: 'silent' };

    // 2. Prepare the call, with what the asker has said meanwhile.
    const { turn, maxRounds, time } = ports;
    const limit = limitReached(turn.progress, maxRounds, time());
    if (limit) return stopped(limit);
    await ports.takeCorrections();
    await ports.shareLane();
    const step = { plan: ports.plan(), lastBy: lastRoundBy(turn.progress, maxRounds, time()) };

    // 3. Call the provider, with a history compacted to fit it.
    const answered = await callProvider(ports, step).catch((error: unknown) => endFor(ports, error));
    if ('kind' in answered) return answered;
    ports.turn.progress.used.rounds++;

    // 4. Process tools.
    const batch = await processTools(ports, step, answered);
    if (typeof batch === 'object') return { kind: 'waiting', wait: batch };

    // 5. Observe.
    if (batch === 'done') await observe(ports);

    // 6. Terminate. A candidate does not enter the history: only what is delivered does.
    const end = endOf(answered.reply, step);
    if (end) return end;
  }
}

async function finishOpenBatch(ports: Ports): Promise<Wait | undefined> {
  const calls = openCalls(ports.state, ports.turn);
  if (calls.length === 0) return undefined;
  const wait = await ports.execute(calls, ports.plan(), true);
  if (!wait) await observe(ports);
  return wait;
}

/** Runs the calls of a reply, but only once the proposal is safe in the chain. */
async function processTools(ports: Ports, step: Step, { reply, prefix }: Answered): Promise<Wait | 'done' | 'none'> {
  const { state, turn } = ports;
  if (reply.lostCalls) {
    addWork(state, turn, CALL_TOO_LONG);
    turn.progress.streak.failures++;
    return 'none';
  }
  if (step.lastBy || (reply.stop !== 'tool_calls' && reply.stop !== 'paused')) return 'none';
  addWork(state, turn, { role: 'assistant', content: reply.content, prefix });
  if (reply.stop === 'paused') return 'none';
  beginBatch(turn, toolCallsOf(reply.content));
  await ports.checkpoint();
  return (await ports.execute(openCalls(state, turn), step.plan, false)) ?? 'done';
}

async function observe({ state, turn, reflect, checkpoint }: Ports): Promise<void> {
  const { progress } = turn;
  if (progress.staysSilent) return;
  progress.streak = nextStreak(progress.streak, latestBatch(state, turn));
  const reflection = await reflect();
  if (reflection) {
    progress.reflection = reflection;
    addWork(state, turn, agateNote(notesOf(reflection)));
  }
  await checkpoint();
}

const notesOf = ({ hypotheses, nextCheck }: Reflection): string =>
  ['Working notes, not yet verified.', ...hypotheses.map((each) => `- ${each}`), `Next check: ${nextCheck}`].join('\n');

const stopped = (reason: StopReason): LoopEnd => ({ kind: 'stopped', reason });

function endOf({ stop, content, lostCalls }: ModelReply, { lastBy }: Step): LoopEnd | undefined {
  if (lostCalls) return undefined;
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
function endFor({ signal, log }: Ports, err: unknown): LoopEnd {
  signal.throwIfAborted();
  if (err instanceof TimeoutError) return stopped('time_budget_expired');
  if (err instanceof BudgetError) return stopped('cost_budget_exceeded');
  if (!(err instanceof ModelError)) throw err;
  if (!mayPass(err)) log.error({ err, kind: err.kind }, 'The model could not be used');
  if (err.kind === 'billing') return stopped('billing_error');
  if (err.kind === 'context_overflow') return stopped('context_exhausted');
  return { kind: 'stopped', reason: 'provider_error', fault: err };
}
