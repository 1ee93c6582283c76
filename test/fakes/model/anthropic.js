// The Anthropic Messages wire format.

const blocksOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));
const textOf = (content) =>
  blocksOf(content)
    .flatMap((block) => (block.type === 'text' ? [block.text] : []))
    .join('\n');

function normaliseMessage({ role, content }) {
  const blocks = blocksOf(content);
  if (role === 'assistant') {
    const toolCalls = blocks.filter((b) => b.type === 'tool_use').map(({ id, name, input }) => ({ id, name, input }));
    return [{ role, text: textOf(blocks), toolCalls }];
  }
  // Block order is kept: text ahead of a tool result leaves the call unanswered, as in the real API.
  const messages = [];
  for (const block of blocks) {
    if (block.type === 'tool_result') {
      messages.push({
        role: 'tool',
        toolCallId: block.tool_use_id,
        text: textOf(block.content),
        isError: !!block.is_error,
      });
    } else if (messages.at(-1)?.role === role) {
      messages.at(-1).text += `\n${textOf([block])}`;
    } else {
      messages.push({ role, text: textOf([block]) });
    }
  }
  return messages;
}

function response({ id, model, text, toolCalls, usage }) {
  return {
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [...(text ? [{ type: 'text', text }] : []), ...toolCalls.map((call) => ({ type: 'tool_use', ...call }))],
    stop_reason: toolCalls.length > 0 ? 'tool_use' : 'end_turn',
    stop_sequence: null,
    usage: { input_tokens: usage.input, output_tokens: usage.output },
  };
}

function* events(reply, split) {
  const event = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
  const { content, stop_reason, usage, ...head } = response(reply);
  yield event('message_start', {
    message: { ...head, content: [], stop_reason: null, usage: { ...usage, output_tokens: 0 } },
  });
  for (const [index, block] of content.entries()) {
    const isText = block.type === 'text';
    yield event('content_block_start', {
      index,
      content_block: { ...block, ...(isText ? { text: '' } : { input: {} }) },
    });
    for (const piece of split(isText ? block.text : JSON.stringify(block.input))) {
      const delta = isText ? { type: 'text_delta', text: piece } : { type: 'input_json_delta', partial_json: piece };
      yield event('content_block_delta', { index, delta });
    }
    yield event('content_block_stop', { index });
  }
  yield event('message_delta', {
    delta: { stop_reason, stop_sequence: null },
    usage: { output_tokens: usage.output_tokens },
  });
  yield event('message_stop');
}

const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

export const anthropic = {
  name: 'anthropic',
  path: '/messages',
  normalise: (body) => ({
    model: body.model,
    system: textOf(body.system),
    messages: body.messages.flatMap(normaliseMessage),
    tools: (body.tools ?? []).map(({ name, description, input_schema }) => ({
      name,
      description,
      schema: input_schema,
    })),
  }),
  response,
  events,
  error: (status, message) => ({ type: 'error', error: { type: ERROR_TYPES[status] ?? 'api_error', message } }),
};
