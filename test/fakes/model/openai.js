// The OpenAI Chat Completions wire format.

const isSystem = ({ role }) => role === 'system' || role === 'developer';
const textOf = (content) =>
  typeof content === 'string'
    ? content
    : (content ?? []).flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');

function parseArguments(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function normaliseMessage({ role, content, tool_calls, tool_call_id }) {
  const text = textOf(content);
  if (role === 'tool') return { role, toolCallId: tool_call_id, text, isError: false };
  if (role !== 'assistant') return { role, text };
  const toolCalls = (tool_calls ?? []).map(({ id, function: f }) => ({
    id,
    name: f.name,
    input: parseArguments(f.arguments),
  }));
  return { role, text, toolCalls };
}

function response({ id, model, text, toolCalls, usage }) {
  const calls = toolCalls.map((call) => ({
    id: call.id,
    type: 'function',
    function: { name: call.name, arguments: JSON.stringify(call.input) },
  }));
  const message = { role: 'assistant', content: text || null, ...(calls.length > 0 && { tool_calls: calls }) };
  return {
    id: `chatcmpl-${id}`,
    object: 'chat.completion',
    created: Math.floor(Date.now() / 1000),
    model,
    choices: [{ index: 0, message, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }],
    usage: { prompt_tokens: usage.input, completion_tokens: usage.output, total_tokens: usage.input + usage.output },
  };
}

function* events(reply, split, body) {
  const {
    choices: [{ message, finish_reason }],
    usage,
    ...head
  } = response(reply);
  const chunk = (fields) => `data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', ...fields })}\n\n`;
  const delta = (fields, finish = null) => chunk({ choices: [{ index: 0, delta: fields, finish_reason: finish }] });
  yield delta({ role: 'assistant', content: '' });
  for (const content of split(message.content ?? '')) yield delta({ content });
  for (const [index, call] of (message.tool_calls ?? []).entries()) {
    yield delta({ tool_calls: [{ index, ...call, function: { name: call.function.name, arguments: '' } }] });
    for (const piece of split(call.function.arguments))
      yield delta({ tool_calls: [{ index, function: { arguments: piece } }] });
  }
  yield delta({}, finish_reason);
  if (body.stream_options?.include_usage) yield chunk({ choices: [], usage });
  yield 'data: [DONE]\n\n';
}

const ERROR_TYPES = { 400: 'invalid_request_error', 401: 'invalid_request_error', 429: 'rate_limit_error' };

export const openai = {
  name: 'openai',
  path: '/chat/completions',
  normalise: (body) => ({
    model: body.model,
    system: body.messages
      .filter(isSystem)
      .map((message) => textOf(message.content))
      .join('\n'),
    messages: body.messages.filter((message) => !isSystem(message)).map(normaliseMessage),
    tools: (body.tools ?? []).map(({ function: f = {} }) => ({
      name: f.name,
      description: f.description,
      schema: f.parameters,
    })),
  }),
  response,
  events,
  error: (status, message) => ({
    error: { message, type: ERROR_TYPES[status] ?? 'server_error', param: null, code: null },
  }),
};
