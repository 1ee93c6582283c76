// The Anthropic Messages wire format.
import { partsOf, pieces, readContent } from './content.js';

function assistantMessage(blocks) {
  const toolCalls = blocks
    .filter(({ type }) => type === 'tool_use')
    .map(({ id, name, input }) => ({ id, name, input }));
  const thought = blocks.find(({ type }) => type === 'thinking');
  const reasoning = thought && { text: thought.thinking, signature: thought.signature };
  return { role: 'assistant', ...readContent(blocks), toolCalls, ...(reasoning && { reasoning }) };
}

function normaliseMessage({ role, content }) {
  const blocks = partsOf(content);
  if (role === 'assistant') return [assistantMessage(blocks)];
  // Only leading results count: text ahead of one leaves its call unanswered, as in the real API.
  const results = blocks.filter(
    ({ type }, index) => type === 'tool_result' && (blocks[index - 1]?.type ?? type) === type,
  );
  const rest = blocks.slice(results.length);
  return [
    ...results.map(({ tool_use_id, content, is_error = false }) => ({
      role: 'tool',
      toolCallId: tool_use_id,
      ...readContent(content),
      isError: is_error,
    })),
    ...(results.length === 0 || rest.length > 0 ? [{ role, ...readContent(rest) }] : []),
  ];
}

/** Each block as it starts, and its deltas. */
function* blocksOf({ reasoning, text, calls }) {
  const deltas = (type, field, whole) => pieces(whole).map((piece) => ({ type, [field]: piece }));
  if (reasoning) {
    const signature = { type: 'signature_delta', signature: reasoning.signature };
    yield [{ type: 'thinking', thinking: '' }, [...deltas('thinking_delta', 'thinking', reasoning.text), signature]];
  }
  if (text) yield [{ type: 'text', text: '' }, deltas('text_delta', 'text', text)];
  for (const { id, name, arguments: json } of calls) {
    yield [{ type: 'tool_use', id, name, input: {} }, deltas('input_json_delta', 'partial_json', json)];
  }
}

const STOPS = { end: 'end_turn', tool_calls: 'tool_use', length: 'max_tokens' };

function* events(reply) {
  const { id, model, stop } = reply;
  const { input, cacheRead, cacheWrite, output } = reply.usage;
  const usage = {
    input_tokens: input,
    cache_read_input_tokens: cacheRead,
    cache_creation_input_tokens: cacheWrite,
    output_tokens: 1,
  };
  const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], stop_reason: null, usage };
  yield { type: 'message_start', message };
  yield { type: 'ping' };
  for (const [index, [content_block, deltas]] of [...blocksOf(reply)].entries()) {
    yield { type: 'content_block_start', index, content_block };
    for (const delta of deltas) yield { type: 'content_block_delta', index, delta };
    yield { type: 'content_block_stop', index };
  }
  yield { type: 'message_delta', delta: { stop_reason: STOPS[stop] ?? stop }, usage: { output_tokens: output } };
  yield { type: 'message_stop' };
}

const ERRORS = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

export const anthropic = {
  name: 'anthropic',
  path: '/messages',
  normalise: (body) => ({
    system: readContent(body.system).text,
    messages: body.messages.flatMap(normaliseMessage),
    tools: (body.tools ?? []).map(({ name, description, input_schema }) => ({
      name,
      description,
      schema: input_schema,
    })),
    toolsWithheld: body.tool_choice?.type === 'none',
    replySchema: body.output_config?.format?.schema,
    cached: Boolean(body.cache_control),
  }),
  events,
  error: (status, message, code) => ({
    type: 'error',
    error: { type: ERRORS[status] ?? 'api_error', message, details: code && { error_code: code } },
  }),
};
