import { transformJSONSchema } from '@anthropic-ai/sdk/lib/transform-json-schema';
import type {
  ContentBlockParam,
  ImageBlockParam,
  MessageCreateParamsStreaming,
  TextBlockParam,
  Tool,
} from '@anthropic-ai/sdk/resources/messages';
import { type AssistantPart, type ContentPart, type Message, textPart } from '../../core/messages.js';
import type { ModelRequest, ToolSpec } from '../model.js';
import type { Target } from '../wire.js';
import { Thought } from './reader.js';

function contentBlock(part: ContentPart): TextBlockParam | ImageBlockParam {
  if (part.type === 'text') return part;
  return { type: 'image', source: { type: 'base64', media_type: part.mediaType, data: part.base64 } };
}

function assistantBlocks(part: AssistantPart): ContentBlockParam[] {
  switch (part.type) {
    case 'text':
      return [part];
    case 'tool_call':
      return [{ type: 'tool_use', id: part.id, name: part.name, input: part.input }];
    case 'reasoning': {
      const thought = Thought.safeParse(part.data);
      return thought.success ? [thought.data] : [];
    }
  }
}

function blocksOf(message: Message): ContentBlockParam[] {
  if (message.role === 'assistant') return message.content.flatMap(assistantBlocks);
  const content = message.content.map(contentBlock);
  if (message.role === 'user') return content;
  if (!message.isError) return [{ type: 'tool_result', tool_use_id: message.callId, content }];
  // A result that is marked as an error may hold only text.
  const isText = content.every((block) => block.type === 'text');
  const failure = isText ? { content, is_error: true } : { content: [textPart('Error:'), ...content] };
  return [{ type: 'tool_result', tool_use_id: message.callId, ...failure }];
}

interface Blocks {
  role: 'user' | 'assistant';
  content: ContentBlockParam[];
}

/** The results of one batch must share a message. Other neighbours of one role are joined by the API. */
function messageParams(messages: readonly Message[]): Blocks[] {
  const params: Blocks[] = [];
  for (const [index, message] of messages.entries()) {
    const content = blocksOf(message);
    if (message.role === 'tool' && messages[index - 1]?.role === 'tool') params.at(-1)?.content.push(...content);
    else if (content.length > 0) params.push({ role: message.role === 'assistant' ? 'assistant' : 'user', content });
  }
  return params;
}

/** Bedrock and Vertex refuse a breakpoint at the top level, so it goes where that would have put it. */
function withLastBlockCached(messages: Blocks[]): Blocks[] {
  const last = messages.at(-1);
  const block = last?.content.at(-1);
  if (!last || !block || block.type === 'thinking' || block.type === 'redacted_thinking') return messages;
  const content = last.content.with(-1, { ...block, cache_control: { type: 'ephemeral' } });
  return messages.with(-1, { ...last, content });
}

const toolParam = ({ name, description, schema }: ToolSpec): Tool => ({
  name,
  description,
  input_schema: { ...schema, type: 'object' },
});

/**
 * Sets no sampling, no `thinking` and no forced tool: current models refuse most values of each, and every model takes
 * its own default.
 */
export function messagesRequest(request: ModelRequest, target: Target): MessageCreateParamsStreaming {
  const { system, tools, replySchema } = request;
  const cache_control = request.cacheKey ? ({ type: 'ephemeral' } as const) : undefined;
  const messages = messageParams(request.messages);
  const cloud = target.provider.cloud?.kind;
  const marksBlock = cache_control && (cloud === 'bedrock' || cloud === 'vertex');
  const effort = target.effort === 'none' || target.effort === 'minimal' ? 'low' : target.effort;
  const format = replySchema && ({ type: 'json_schema', schema: transformJSONSchema(replySchema) } as const);
  return {
    model: target.ref.id,
    max_tokens: request.maxOutputTokens ?? target.maxOutputTokens,
    stream: true,
    tools: tools.length > 0 ? tools.map(toolParam) : undefined,
    // This breakpoint serves every session of the agent. The one at the top level follows this conversation.
    system: system ? [{ type: 'text', text: system, cache_control }] : undefined,
    messages: marksBlock ? withLastBlockCached(messages) : messages,
    cache_control: marksBlock ? undefined : cache_control,
    tool_choice: request.withholdTools ? { type: 'none' } : undefined,
    output_config: (format || effort) && { format, effort },
  };
}
