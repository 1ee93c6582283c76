import { type Message, textOf, textPart, toolCallsOf } from '../core/messages.js';
import type { Observation, Remark } from '../core/verdict.js';
import { unwrapCall } from '../tools/catalog.js';
import { resultsAfter } from './view.js';

// The history as plain data, for those who read it without taking part: judges, reviewers and the summarizer.

const IMAGE = textPart('[image]');

export function remarksOf(messages: readonly Message[]): Remark[] {
  return messages.flatMap((message, position): Remark[] => {
    const text = textOf(message.content);
    if (message.role === 'tool') return [];
    if (message.role === 'user') return [{ from: message.fromAgate ? 'agate' : 'person', text }];
    const said: Remark[] = text.trim() === '' ? [] : [{ from: 'assistant', text }];
    const used = observationsAt(messages, position).map(
      ({ tool, input, result, isError }): Remark => ({
        from: 'tool',
        text: `${tool} ${input} ${isError ? 'failed' : 'gave'}: ${result}`,
      }),
    );
    return [...said, ...used];
  });
}

export const observationsOf = (messages: readonly Message[]): Observation[] =>
  messages.flatMap((_, position) => observationsAt(messages, position));

function observationsAt(messages: readonly Message[], position: number): Observation[] {
  const message = messages[position];
  if (message?.role !== 'assistant') return [];
  const results = resultsAfter(messages, position);
  return toolCallsOf(message.content).map((call) => {
    const { id, name, input } = unwrapCall(call);
    const result = results.get(id);
    const text = result ? textOf(result.content.map((part) => (part.type === 'image' ? IMAGE : part))) : 'No result.';
    return { tool: name, input: JSON.stringify(input), result: text, isError: result?.isError ?? true };
  });
}
