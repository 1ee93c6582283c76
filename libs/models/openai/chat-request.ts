import type {
  ChatCompletionContentPart,
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
  ChatCompletionTool,
} from 'openai/resources/chat/completions';
import {
  type AssistantPart,
  type ContentPart,
  type Message,
  textOf,
  textPart,
  toolCallsOf,
} from '../../core/messages.js';
import type { ModelRequest, ToolSpec } from '../model.js';
import type { Target } from '../wire.js';
import { ChatReasoning } from './chat-reader.js';
import { dataUrl, replyFormat, resultText } from './content.js';

/** OpenAI's own parameters, and those that Z.ai and OpenRouter add. */
interface ChatParams extends ChatCompletionCreateParamsStreaming {
  thinking?: { type: 'enabled'; clear_thinking: false };
  tool_stream?: true;
  cache_control?: { type: 'ephemeral' };
}

/** These refuse `max_tokens`, behind a proxy too. */
const OPENAI_REASONERS = /^(gpt-[5-9]|o\d)/;
/** On this API, these take tools only with reasoning turned off. */
const TOOLS_WITHOUT_REASONING = /^(gpt-5\.[46]|gpt-6-sol)(-|$)/;

const userPart = (part: ContentPart): ChatCompletionContentPart =>
  part.type === 'text' ? part : { type: 'image_url', image_url: { url: dataUrl(part) } };

/** Plain text is a string, which is all that some servers take. */
const userMessage = (parts: ContentPart[]): ChatCompletionMessageParam => ({
  role: 'user',
  content: parts.some((part) => part.type === 'image') ? parts.map(userPart) : textOf(parts),
});

function assistantMessages(parts: AssistantPart[]): ChatCompletionMessageParam[] {
  const text = textOf(parts);
  const calls = toolCallsOf(parts).map(({ id, name, input }) => ({
    id,
    type: 'function' as const,
    function: { name, arguments: JSON.stringify(input) },
  }));
  if (!text && calls.length === 0) return [];
  const thought = parts.find((part) => part.type === 'reasoning');
  const reasoning = thought && ChatReasoning.safeParse(thought.data).data;
  return [{ role: 'assistant', content: text || null, ...reasoning, tool_calls: calls.length > 0 ? calls : undefined }];
}

/**
 * What the user said between two assistant messages becomes one message, since many chat templates demand that roles
 * alternate. A tool message takes no image, so images from tools join it, after the last result.
 */
function messageParams(messages: readonly Message[]): ChatCompletionMessageParam[] {
  const params: ChatCompletionMessageParam[] = [];
  const said: ContentPart[] = [];
  for (const message of messages) {
    if (message.role === 'user') {
      said.push(...message.content);
    } else if (message.role === 'tool') {
      params.push({ role: 'tool', tool_call_id: message.callId, content: resultText(message) });
      const images = message.content.filter((part) => part.type === 'image');
      if (images.length > 0) said.push(textPart(`[From the result of tool call ${message.callId}:]`), ...images);
    } else {
      const assistant = assistantMessages(message.content);
      if (assistant.length > 0 && said.length > 0) params.push(userMessage(said.splice(0)));
      params.push(...assistant);
    }
  }
  return said.length > 0 ? [...params, userMessage(said)] : params;
}

const toolParam = ({ name, description, schema }: ToolSpec): ChatCompletionTool => ({
  type: 'function',
  function: { name, description, parameters: schema },
});

/** A server that is not known by name gets no extras, since some refuse what they do not know. */
function dialect({ cacheKey, withholdTools }: ModelRequest, { ref }: Target): Partial<ChatParams> {
  switch (ref.provider) {
    case 'openai':
      return { prompt_cache_key: cacheKey };
    case 'openrouter': {
      const marksCache = cacheKey && ref.id.startsWith('anthropic/');
      return { prompt_cache_key: cacheKey, cache_control: marksCache ? { type: 'ephemeral' } : undefined };
    }
    case 'zai':
      return {
        thinking: { type: 'enabled', clear_thinking: false },
        tool_stream: true,
        // Z.ai knows only `tool_choice: 'auto'`, and its reasoning is not bound to the tools.
        ...(withholdTools && { tools: undefined, tool_choice: undefined }),
      };
    default:
      return {};
  }
}

export function chatRequest(request: ModelRequest, target: Target): ChatParams {
  const { system, tools, replySchema } = request;
  const { ref, maxOutputTokens } = target;
  return {
    model: ref.id,
    [OPENAI_REASONERS.test(ref.id) ? 'max_completion_tokens' : 'max_tokens']:
      request.maxOutputTokens ?? maxOutputTokens,
    stream: true,
    stream_options: { include_usage: true },
    tools: tools.length > 0 ? tools.map(toolParam) : undefined,
    messages: [...(system ? [{ role: 'system' as const, content: system }] : []), ...messageParams(request.messages)],
    tool_choice: request.withholdTools ? 'none' : undefined,
    reasoning_effort: tools.length > 0 && TOOLS_WITHOUT_REASONING.test(ref.id) ? 'none' : undefined,
    response_format: replySchema && { type: 'json_schema', json_schema: replyFormat(replySchema) },
    ...dialect(request, target),
  };
}
