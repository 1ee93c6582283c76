import { type AssistantMessage, type Message, type ToolMessage, textPart, toolCallsOf } from '../core/messages.js';
import type { History } from './history.js';
import type { SessionState } from './state.js';

const NO_RESULT = textPart('This call was interrupted, and has no result.');
const OLD_IMAGE = textPart('[An earlier image is left out here.]');

/** The results that follow the assistant message at `position`, by call id. */
export function resultsAfter(messages: readonly Message[], position: number): Map<string, ToolMessage> {
  const results = new Map<string, ToolMessage>();
  for (let next = position + 1; ; next++) {
    const message = messages[next];
    if (message?.role !== 'tool') return results;
    results.set(message.callId, message);
  }
}

function withoutImages<M extends Exclude<Message, AssistantMessage>>(message: M): M {
  if (!message.content.some((part) => part.type === 'image')) return message;
  return { ...message, content: message.content.map((part) => (part.type === 'image' ? OLD_IMAGE : part)) };
}

function checked(message: AssistantMessage, keepReasoning: boolean): AssistantMessage {
  const content = message.content.filter((part) =>
    part.type === 'text' ? part.text.trim() !== '' : part.type === 'tool_call' || keepReasoning,
  );
  return content.length === message.content.length ? message : { ...message, content };
}

/**
 * The history as one request may show it: each call followed by one result, in the order of the calls, no empty
 * block, and only the reasoning that was written under this same `prefix`. The chain itself is never repaired.
 */
export function viewOf({ messages, plainBefore }: History, prefix: string): Message[] {
  const view: Message[] = [];
  for (const [position, message] of messages.entries()) {
    const plain = position < plainBefore;
    if (message.role === 'user') view.push(plain ? withoutImages(message) : message);
    if (message.role !== 'assistant') continue;

    const assistant = checked(message, !plain && message.prefix === prefix);
    if (assistant.content.length > 0) view.push(assistant);
    const results = resultsAfter(messages, position);
    for (const { id } of toolCallsOf(assistant.content)) {
      const result = results.get(id) ?? { role: 'tool', callId: id, content: [NO_RESULT], isError: true };
      view.push(plain ? withoutImages(result) : result);
    }
  }
  return view;
}

/** Above this many messages with images, all but the last few lose theirs. One step keeps the cache for longer. */
const MOST_ILLUSTRATED = 6;
const KEPT_ILLUSTRATED = 2;

/** Where `plainBefore` should be, so that old images and screenshots leave the context. */
export function plainBoundary({ messages, plainBefore }: SessionState): number {
  const illustrated: number[] = [];
  for (let position = plainBefore; position < messages.length; position++) {
    if (messages[position]?.content.some((part) => part.type === 'image')) illustrated.push(position);
  }
  if (illustrated.length <= MOST_ILLUSTRATED) return plainBefore;
  // A batch is kept whole, from the message that proposed it.
  const first = illustrated.at(-KEPT_ILLUSTRATED) ?? plainBefore;
  return Math.max(
    plainBefore,
    messages.findLastIndex((message, position) => position <= first && message.role !== 'tool'),
  );
}
