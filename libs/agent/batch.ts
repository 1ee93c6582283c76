import { derivedId } from '../core/ids.js';
import { type ToolCall, type ToolMessage, toolCallsOf } from '../core/messages.js';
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
    ...call,
    operationId: derivedId(opening.id, progress.batches, index),
    index,
    result: results.get(call.id),
  }));
}

export const openCalls = (state: SessionState, turn: OpenTurn): BatchCall[] =>
  latestBatch(state, turn).filter(({ result }) => result === undefined);
