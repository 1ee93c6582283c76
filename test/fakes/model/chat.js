// The OpenAI Chat Completions wire format, with reasoning as Z.ai and local servers send it.
import { openaiError, pieces, readContent } from './content.js';

const isSystem = ({ role }) => role === 'system' || role === 'developer';

function normaliseMessage({ role, content, tool_calls = [], tool_call_id, reasoning_content }) {
  if (role === 'tool') return { role, toolCallId: tool_call_id, ...readContent(content), isError: false };
  if (role !== 'assistant') return { role, ...readContent(content) };
  const toolCalls = tool_calls.map(({ id, function: f }) => ({ id, name: f.name, input: JSON.parse(f.arguments) }));
  return {
    role,
    ...readContent(content),
    toolCalls,
    ...(reasoning_content && { reasoning: { text: reasoning_content } }),
  };
}

const STOPS = { end: 'stop', refusal: 'content_filter' };

function* events({ id, model, reasoning, text, calls, stop, usage }, body) {
  const head = { id: `chatcmpl-${id}`, object: 'chat.completion.chunk', model };
  const chunk = (delta, finish_reason = null) => ({ ...head, choices: [{ index: 0, delta, finish_reason }] });
  yield chunk({ role: 'assistant', content: '' });
  for (const reasoning_content of pieces(reasoning?.text ?? '')) yield chunk({ reasoning_content });
  for (const content of pieces(text)) yield chunk({ content });
  for (const [index, { id, name, arguments: json }] of calls.entries()) {
    yield chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] });
    for (const piece of pieces(json)) yield chunk({ tool_calls: [{ index, function: { arguments: piece } }] });
  }
  yield chunk({}, STOPS[stop] ?? stop);
  if (body.stream_options?.include_usage) {
    const counts = {
      prompt_tokens: usage.input + usage.cacheRead + usage.cacheWrite,
      prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
      completion_tokens: usage.output,
    };
    yield { ...head, choices: [], usage: counts };
  }
  yield '[DONE]';
}

export const chat = {
  name: 'openai-chat',
  path: '/chat/completions',
  normalise: (body) => ({
    system: readContent(body.messages.find(isSystem)?.content).text,
    messages: body.messages.filter((message) => !isSystem(message)).map(normaliseMessage),
    tools: (body.tools ?? []).map(({ function: f }) => ({
      name: f.name,
      description: f.description,
      schema: f.parameters ?? { type: 'object' },
    })),
    toolsWithheld: body.tool_choice === 'none',
    replySchema: body.response_format?.json_schema?.schema,
    cached: Boolean(body.prompt_cache_key),
  }),
  events,
  error: openaiError,
};
