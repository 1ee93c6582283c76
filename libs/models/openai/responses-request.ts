import type {
  FunctionTool,
  ResponseCreateParamsStreaming,
  ResponseInputImage,
  ResponseInputItem,
  ResponseInputText,
} from 'openai/resources/responses/responses';
import {
  type AssistantPart,
  type ContentPart,
  type Message,
  type TextPart,
  type ToolCall,
  textPart,
} from '../../core/messages.js';
import type { ModelRequest, ToolSpec } from '../model.js';
import type { Target } from '../wire.js';
import { dataUrl, replyFormat, resultText } from './content.js';
import { Replayed } from './responses-reader.js';

interface Label {
  id?: string;
  phase?: 'commentary' | 'final_answer';
}

const inputPart = (part: ContentPart): ResponseInputText | ResponseInputImage =>
  part.type === 'text'
    ? { type: 'input_text', text: part.text }
    : { type: 'input_image', image_url: dataUrl(part), detail: 'auto' };

function outputItem(part: TextPart | ToolCall, { id, phase }: Label): ResponseInputItem {
  if (part.type === 'tool_call') {
    return { type: 'function_call', id, call_id: part.id, name: part.name, arguments: JSON.stringify(part.input) };
  }
  if (!id) return { role: 'assistant', content: part.text, phase };
  const content = [{ type: 'output_text' as const, text: part.text, annotations: [] }];
  return { type: 'message', id, role: 'assistant', status: 'completed', content, phase };
}

function assistantItems(parts: AssistantPart[]): ResponseInputItem[] {
  const items: ResponseInputItem[] = [];
  let label: Label = {};
  for (const part of parts) {
    if (part.type === 'reasoning') {
      const { data } = Replayed.safeParse(part.data);
      if (data?.type === 'reasoning') items.push(data);
      else label = { id: data?.id ?? undefined, phase: data?.phase ?? undefined };
    } else {
      items.push(outputItem(part, label));
      label = {};
    }
  }
  // The API refuses reasoning that led to nothing.
  return items.slice(0, items.findLastIndex((item) => item.type !== 'reasoning') + 1);
}

function itemsOf(message: Message): ResponseInputItem[] {
  switch (message.role) {
    case 'user':
      return [{ role: 'user', content: message.content.map(inputPart) }];
    case 'assistant':
      return assistantItems(message.content);
    case 'tool': {
      const text = resultText(message);
      const images = message.content.filter((part) => part.type === 'image');
      const output = images.length > 0 ? [textPart(text), ...images].map(inputPart) : text;
      return [{ type: 'function_call_output', call_id: message.callId, output }];
    }
  }
}

/** Strict mode is this API's default, and few MCP schemas meet it. */
const toolParam = ({ name, description, schema }: ToolSpec): FunctionTool => ({
  type: 'function',
  name,
  description,
  parameters: schema,
  strict: false,
});

export function responsesRequest(request: ModelRequest, target: Target): ResponseCreateParamsStreaming {
  const { tools, replySchema } = request;
  return {
    model: target.ref.id,
    max_output_tokens: request.maxOutputTokens ?? target.maxOutputTokens,
    stream: true,
    // Otherwise the provider keeps the conversation for 30 days or more.
    store: false,
    tools: tools.length > 0 ? tools.map(toolParam) : undefined,
    instructions: request.system || undefined,
    input: request.messages.flatMap(itemsOf),
    prompt_cache_key: request.cacheKey,
    reasoning: target.effort && { effort: target.effort },
    tool_choice: request.withholdTools ? 'none' : undefined,
    text: replySchema && { format: { type: 'json_schema', ...replyFormat(replySchema) } },
  };
}
