// The OpenAI Responses wire format, for a client that stores nothing at the provider.
import { openaiError, pieces, readContent } from './content.js';

/** The items of one reply make one assistant message. */
function normaliseInput(items) {
  const messages = [];
  function assistant() {
    if (messages.at(-1)?.role !== 'assistant') messages.push({ role: 'assistant', text: '', toolCalls: [] });
    return messages.at(-1);
  }
  for (const item of items) {
    if (item.type === 'function_call_output') {
      messages.push({ role: 'tool', toolCallId: item.call_id, ...readContent(item.output), isError: false });
    } else if (item.type === 'function_call') {
      assistant().toolCalls.push({ id: item.call_id, name: item.name, input: JSON.parse(item.arguments) });
    } else if (item.type === 'reasoning') {
      assistant().reasoning = { text: readContent(item.summary).text, signature: item.encrypted_content };
    } else if (item.role === 'assistant') {
      assistant().text += readContent(item.content).text;
    } else {
      messages.push({ role: item.role, ...readContent(item.content) });
    }
  }
  return messages;
}

/** Each item as it is added, as it is done, and the type and whole text of its deltas. */
function* itemsOf({ id, reasoning, text, calls, stop }) {
  const status = stop === 'length' ? 'incomplete' : 'completed';
  if (reasoning) {
    const added = { type: 'reasoning', id: `rs_${id}`, summary: [] };
    const summary = [{ type: 'summary_text', text: reasoning.text }];
    yield [added, { summary, encrypted_content: reasoning.signature }, 'reasoning_summary_text', reasoning.text];
  }
  if (text || stop === 'refusal') {
    const added = { type: 'message', id: `msg_${id}`, role: 'assistant', content: [] };
    const part =
      stop === 'refusal' ? { type: 'refusal', refusal: text } : { type: 'output_text', text, annotations: [] };
    yield [added, { status, content: [part] }, part.type, text];
  }
  for (const [index, call] of calls.entries()) {
    const added = { type: 'function_call', id: `fc_${id}_${index}`, call_id: call.id, name: call.name, arguments: '' };
    yield [added, { status, arguments: call.arguments }, 'function_call_arguments', call.arguments];
  }
}

function* events(reply) {
  const { id, model, stop, usage } = reply;
  const response = { id: `resp_${id}`, object: 'response', model, status: 'in_progress', output: [] };
  const output = [];
  yield { type: 'response.created', response };
  for (const [added, finished, kind, whole] of itemsOf(reply)) {
    const output_index = output.push({ ...added, ...finished }) - 1;
    yield { type: 'response.output_item.added', output_index, item: added };
    for (const delta of pieces(whole)) yield { type: `response.${kind}.delta`, output_index, item_id: added.id, delta };
    yield { type: 'response.output_item.done', output_index, item: output[output_index] };
  }
  const counts = {
    input_tokens: usage.input + usage.cacheRead + usage.cacheWrite,
    input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
    output_tokens: usage.output,
  };
  const [status, incomplete_details] =
    stop === 'length' ? ['incomplete', { reason: 'max_output_tokens' }] : ['completed', null];
  yield { type: `response.${status}`, response: { ...response, status, incomplete_details, output, usage: counts } };
}

export const responses = {
  name: 'openai-responses',
  path: '/responses',
  normalise: (body) => ({
    system: body.instructions ?? '',
    messages: normaliseInput(body.input),
    tools: (body.tools ?? []).map(({ name, description, parameters }) => ({ name, description, schema: parameters })),
    toolsWithheld: body.tool_choice === 'none',
    replySchema: body.text?.format?.schema,
    cached: Boolean(body.prompt_cache_key),
  }),
  events,
  error: openaiError,
};
