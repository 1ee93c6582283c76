import { derivedId } from '../core/ids.js';
import { type ToolCall, type ToolMessage, toolCallsOf } from '../core/messages.js';
import { unwrapCall } from '../tools/catalog.js';
import type { OpenTurn, SessionState } from './state.js';
import { resultsAfter } from './view.js';

export interface BatchCall extends ToolCall {
  /** Our own id for the call. It is the same after a restart, and the model has no say in it. */
  operationId: string;
  /** Its place in the batch, from 0. */
  index: number;
  result?: ToolMessage;
}

/** The turn's latest tool calls, if nothing but their results has been added since. */
export function latestBatch({ messages }: SessionState, { opening, progress }: OpenTurn): BatchCall[] {
  const position = messages.findLastIndex(({ role }) => role !== 'tool');
  const message = messages[position];
  if (message?.role !== 'assistant' || message.turnId !== opening.id) return [];
  const results = resultsAfter(messages, position);
  return toolCallsOf(message.content).map((call, index) => ({
    ...unwrapCall(call),
    operationId: progress.takenOver?.[index] ?? derivedId(opening.id, progress.batches, index),
    index,
    result: results.get(call.id),
  }));
}

export const openCalls = (state: SessionState, turn: OpenTurn): BatchCall[] =>
  latestBatch(state, turn).filter(({ result }) => result === undefined);

const signatureOf = ({ name, input }: ToolCall): string => derivedId(name, JSON.stringify(input));

export function holdBack({ progress }: OpenTurn, call: BatchCall): void {
  progress.heldBack = [...(progress.heldBack ?? []), { operationId: call.operationId, signature: signatureOf(call) }];
}

/**
 * Counts a new batch. A call that the last one held back, and that the model now makes again unchanged, is the same
 * operation. So an approval that it has been given still holds.
 */
export function beginBatch({ progress }: OpenTurn, calls: readonly ToolCall[]): void {
  const heldBack = [...(progress.heldBack ?? [])];
  const takenOver = calls.flatMap((call, index) => {
    const at = heldBack.findIndex(({ signature }) => signature === signatureOf(unwrapCall(call)));
    return heldBack.splice(at, at < 0 ? 0 : 1).map(({ operationId }) => [index, operationId] as const);
  });
  progress.batches++;
  progress.heldBack = undefined;
  progress.takenOver = takenOver.length > 0 ? Object.fromEntries(takenOver) : undefined;
}
