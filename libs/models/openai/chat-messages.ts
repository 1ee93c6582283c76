import type { ChatCompletionContentPart } from 'openai/resources/chat/completions';
import { derivedId } from '../../core/ids.js';
import type { JsonObject } from '../../core/json.js';
import {
  type AssistantPart,
  type ContentPart,
  type Message,
  textOf,
  textPart,
  toolCallsOf,
} from '../../core/messages.js';
import { ChatReasoning } from './chat-reader.js';
import { dataUrl, resultText } from './content.js';
import type { Dialect } from './dialects.js';

interface CallParam {
  id: string;
  type: 'function';
  function: { name: string; arguments: string };
  extra_content?: JsonObject;
}

type AssistantParam = Pick<ChatReasoning, 'reasoning_content' | 'reasoning' | 'reasoning_details'> & {
  role: 'assistant';
  content: string | JsonObject[] | null;
  tool_calls?: CallParam[];
};

/** OpenAI's messages, with what other servers add to the assistant's. */
export type MessageParam =
  | { role: 'system' | 'user'; content: string | ChatCompletionContentPart[] }
  | { role: 'tool'; tool_call_id: string; content: string }
  | AssistantParam;

/** Google's documented placeholder for a call that Gemini did not write, or whose signature is gone. */
const UNSIGNED = { google: { thought_signature: 'skip_thought_signature_validator' } };
const AFTER_RESULTS: MessageParam = { role: 'assistant', content: 'I have the results.' };

const callId = (id: string, { shortCallIds }: Dialect): string =>
  shortCallIds && !/^[a-z\d]{9}$/i.test(id) ? derivedId(id).slice(0, 9) : id;

const userPart = (part: ContentPart): ChatCompletionContentPart =>
  part.type === 'text' ? part : { type: 'image_url', image_url: { url: dataUrl(part) } };

/** Plain text is a string, which is all that some servers take. */
const userMessage = (parts: ContentPart[]): MessageParam => ({
  role: 'user',
  content: parts.some((part) => part.type === 'image') ? parts.map(userPart) : textOf(parts),
});

function callParams(parts: AssistantPart[], { call_extras }: ChatReasoning, dialect: Dialect): CallParam[] {
  const extras = dialect.signatures === 'refused' ? [] : call_extras;
  // Of the calls in one message, Gemini signs and checks only the first.
  const placeholders = dialect.signatures === 'required' ? [UNSIGNED] : [];
  return toolCallsOf(parts).map(({ id, name, input }, index) => ({
    id: callId(id, dialect),
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
    extra_content: extras?.[index] ?? placeholders[index],
  }));
}

function assistantMessage(parts: AssistantPart[], dialect: Dialect): AssistantParam | undefined {
  const text = textOf(parts);
  const stored = ChatReasoning.safeParse(parts.find((part) => part.type === 'reasoning')?.data).data ?? {};
  const calls = callParams(parts, stored, dialect);
  if (!text && calls.length === 0) return undefined;
  const { reasoning_content, reasoning, reasoning_details, thinking } = dialect.reasoning === 'refused' ? {} : stored;
  return {
    role: 'assistant',
    content: thinking
      ? [{ type: 'thinking', thinking: [{ type: 'text', text: thinking }] }, ...(text ? [{ type: 'text', text }] : [])]
      : text || null,
    reasoning_content: reasoning_content ?? (dialect.reasoning === 'required' ? '' : undefined),
    reasoning,
    reasoning_details,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

/**
 * What the user said between two assistant messages becomes one message, since many chat templates demand that roles
 * alternate. A tool message takes no image, so images from tools join it, after the last result.
 */
export function messageParams(messages: readonly Message[], dialect: Dialect): MessageParam[] {
  const params: MessageParam[] = [];
  const said: ContentPart[] = [];
  function addWhatWasSaid(): void {
    if (said.length === 0) return;
    if (dialect.strictRoles && params.at(-1)?.role === 'tool') params.push(AFTER_RESULTS);
    params.push(userMessage(said.splice(0)));
  }

  for (const message of messages) {
    if (message.role === 'user') {
      said.push(...message.content);
    } else if (message.role === 'tool') {
      const id = callId(message.callId, dialect);
      params.push({ role: 'tool', tool_call_id: id, content: resultText(message) });
      const images = message.content.filter((part) => part.type === 'image');
      if (images.length > 0) said.push(textPart(`[From the result of tool call ${id}:]`), ...images);
    } else {
      const assistant = assistantMessage(message.content, dialect);
      if (!assistant) continue;
      addWhatWasSaid();
      params.push(assistant);
    }
  }
  addWhatWasSaid();
  return params;
}
