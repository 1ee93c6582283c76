// Chat Completions as eight servers speak it, written from their docs and from the errors that their users report. Each
// adds `refusals(body)` to the shared rules, and has its own form of events and errors.
import { chat } from './chat.js';
import { openaiError, pieces } from './content.js';

const STANDARD = 'model messages stream tools tool_choice response_format max_tokens reasoning_effort'.split(' ');
const MESSAGE_FIELDS = ['role', 'content', 'tool_calls', 'tool_call_id'];

const beyond = (object, known) => Object.keys(object).filter((key) => !known.includes(key));
const callsIn = ({ messages }) => messages.flatMap(({ tool_calls = [] }) => tool_calls);
const hasEffortBeyond = ({ reasoning_effort }, levels) => reasoning_effort && !levels.includes(reasoning_effort);

/** Each schema within a tool's parameters, with the tool's position. */
function* schemasIn({ tools = [] }) {
  function* walk(schema) {
    yield schema;
    const inner = [Object.values(schema.properties ?? {}), schema.items ?? [], schema.anyOf ?? []];
    for (const each of inner.flat()) yield* walk(each);
  }
  for (const [position, tool] of tools.entries()) {
    for (const schema of walk(tool.function.parameters ?? {})) yield [schema, position];
  }
}

const wholeCall = ({ id, name, arguments: json }) => ({ id, type: 'function', function: { name, arguments: json } });
const inField = (field) => (thought) => pieces(thought).map((piece) => ({ [field]: piece }));
const inContent = (text) => (text.match(/.{1,5}/gsu) ?? []).map((content) => ({ content }));

const countsOf = ({ input, cacheRead, cacheWrite, output }) => ({
  prompt_tokens: input + cacheRead + cacheWrite,
  completion_tokens: output,
  total_tokens: input + cacheRead + cacheWrite + output,
  prompt_tokens_details: { cached_tokens: cacheRead },
});

/** A stream in which each call comes whole. `last` gives what the last chunk holds beside its choice. */
function streaming({
  think,
  calls = (all) => all.map((call, index) => ({ tool_calls: [{ index, ...wholeCall(call) }] })),
  last = (usage, body) => body.stream_options?.include_usage && { usage: countsOf(usage) },
  stops = {},
}) {
  return function* events(reply, body) {
    const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
    if (reply.reasoning) yield* think(reply.reasoning.text).map((delta) => chunk(delta));
    yield* pieces(reply.text).map((content) => chunk({ content }));
    if (reply.calls.length > 0) yield* calls(reply.calls).map((delta) => chunk(delta));
    const stop = { end: 'stop', refusal: 'content_filter', ...stops }[reply.stop] ?? reply.stop;
    yield { ...chunk({}, stop), ...last(reply.usage, body) };
    yield '[DONE]';
  };
}

export const GEMINI_SIGNATURE = 'c2lnbmVkIGJ5IEdlbWluaQ==';
const GEMINI_KEYWORDS = 'type description properties required items enum anyOf format minimum maximum'.split(' ');

const gemini = {
  *refusals(body) {
    const unknown = (name) => `Invalid JSON payload received. Unknown name "${name}"`;
    for (const key of beyond(body, [...STANDARD, 'stream_options'])) yield `${unknown(key)}: Cannot find field.`;
    for (const [schema, position] of schemasIn(body)) {
      for (const key of beyond(schema, GEMINI_KEYWORDS)) {
        yield `${unknown(key)} at 'tools[0].function_declarations[${position}].parameters': Cannot find field.`;
      }
    }
    for (const [position, { function: tool }] of (body.tools ?? []).entries()) {
      if (tool.parameters && Object.keys(tool.parameters.properties).length === 0) {
        yield `tools[0].function_declarations[${position}].parameters.properties: should be non-empty for OBJECT type`;
      }
    }
    if (hasEffortBeyond(body, ['minimal', 'low', 'medium', 'high'])) yield 'Invalid reasoning_effort';
    for (const { tool_calls: [first] = [] } of body.messages) {
      const signature = first?.extra_content?.google?.thought_signature;
      if (first && ![GEMINI_SIGNATURE, 'skip_thought_signature_validator'].includes(signature)) {
        yield 'Function call is missing a thought_signature in functionCall parts.';
      }
    }
  },
  events: streaming({
    think: (thought) => [
      { content: `<thought>${thought}`, extra_content: { google: { thought: true } } },
      { content: '</thought>' },
    ],
    calls: (all) =>
      all.map((call, position) => {
        const extra_content = position === 0 ? { google: { thought_signature: GEMINI_SIGNATURE } } : undefined;
        return { tool_calls: [{ ...wholeCall(call), id: '', extra_content }] };
      }),
    // Half of the output is taken to be reasoning, which only the total includes.
    last: (usage) => ({ usage: { ...countsOf(usage), completion_tokens: Math.floor(usage.output / 2) } }),
    stops: { tool_calls: 'stop', refusal: 'content_filter: PROHIBITED_CONTENT' },
  }),
  error: (code, message) => [{ error: { code, message, status: 'INVALID_ARGUMENT' } }],
};

const mistral = {
  *refusals(body) {
    const extra = [
      ...beyond(body, STANDARD).map((key) => [key]),
      ...body.messages.flatMap((each, at) => beyond(each, MESSAGE_FIELDS).map((key) => ['messages', at, key])),
    ];
    const detail = extra.map((loc) => ({ loc: ['body', ...loc], msg: 'Extra inputs are not permitted' }));
    if (detail.length > 0) yield { status: 422, message: { detail } };
    if (hasEffortBeyond(body, ['none', 'high'])) yield 'reasoning_effort is not supported for this model';
    for (const { id } of callsIn(body)) {
      if (!/^[a-zA-Z0-9]{9}$/.test(id)) yield `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`;
    }
    if (body.messages.some(({ role }, at) => role === 'user' && body.messages[at - 1]?.role === 'tool')) {
      yield "Unexpected role 'user' after role 'tool'";
    }
  },
  events: streaming({
    think: (thought) =>
      pieces(thought).map((text) => ({ content: [{ type: 'thinking', thinking: [{ type: 'text', text }] }] })),
    calls: (all) => [
      {
        tool_calls: all.map((call) => ({
          ...wholeCall(call),
          index: 0,
          id: call.id.replaceAll('_', '').padEnd(9, 'x'),
        })),
      },
    ],
    last: (usage) => ({ usage: countsOf(usage) }),
  }),
  error: (...fault) => ({ object: 'error', ...openaiError(...fault).error }),
};

const deepseek = {
  *refusals(body) {
    if (body.response_format?.type === 'json_schema') yield 'This response_format type is unavailable now';
    if (hasEffortBeyond(body, ['low', 'medium', 'high', 'xhigh', 'max'])) yield 'reasoning_effort: unknown variant';
    if (body.messages.some((message) => message.tool_calls && !('reasoning_content' in message))) {
      yield 'The `reasoning_content` in the thinking mode must be passed back to the API.';
    }
  },
  events: streaming({
    think: inField('reasoning_content'),
    last: (usage) => ({
      usage: { ...countsOf(usage), prompt_tokens_details: undefined, prompt_cache_hit_tokens: usage.cacheRead },
    }),
  }),
};

const groq = {
  *refusals(body) {
    for (const key of beyond(body, [...STANDARD, 'stream_options', 'max_completion_tokens'])) {
      yield `property '${key}' is unsupported`;
    }
    for (const [at, message] of body.messages.entries()) {
      for (const key of beyond(message, MESSAGE_FIELDS)) yield `'messages.${at}' : property '${key}' is unsupported`;
    }
    if (hasEffortBeyond(body, ['low', 'medium', 'high'])) yield '`reasoning_effort` must be `low`, `medium` or `high`';
    if ((body.max_completion_tokens ?? body.max_tokens) > 16_384) {
      yield '`max_tokens` must be less than or equal to `16384`, the maximum value for `max_tokens` is less than the `context_window` for this model';
    }
  },
  events: streaming({ think: inField('reasoning'), last: (usage) => ({ x_groq: { usage: countsOf(usage) } }) }),
};

const openrouter = {
  *refusals({ reasoning, reasoning_effort }) {
    if (reasoning && reasoning_effort) yield 'Only one of "reasoning" and "reasoning_effort" may be provided';
  },
  events: streaming({
    think: (thought) =>
      pieces(thought).map((text) => ({
        reasoning: text,
        reasoning_details: [{ type: 'reasoning.text', index: 0, text }],
      })),
  }),
  error: (code, raw) => ({ error: { code, message: 'Provider returned error', metadata: { raw } } }),
};

const ollama = {
  *refusals(body) {
    if (hasEffortBeyond(body, ['none', 'low', 'medium', 'high']))
      yield `invalid think value: "${body.reasoning_effort}"`;
  },
  events: streaming({
    think: inField('reasoning'),
    calls: (all) => all.map((call) => ({ tool_calls: [{ index: 0, ...wholeCall(call) }] })),
  }),
};

/** With no reasoning parser, and a chat template that opens the tag in the prompt. */
const vllm = {
  *refusals(body) {
    if (hasEffortBeyond(body, ['low', 'medium', 'high'])) yield "('body', 'reasoning_effort'): Input should be 'low'";
    if (body.tools?.length === 0) yield '`tools` must not be an empty array.';
  },
  events: streaming({ think: (thought) => inContent(`${thought}\n</think>\n\n`) }),
  error: (code, message) => ({ object: 'error', message, type: 'BadRequestError', param: null, code }),
};

/** With `--reasoning-format none`. */
const llamaCpp = {
  *refusals(body) {
    for (const [{ pattern }] of schemasIn(body)) {
      if (pattern && !/^\^.*\$$/.test(pattern)) {
        yield { status: 500, message: "JSON schema conversion failed:\nPattern must start with '^' and end with '$'" };
      }
    }
  },
  events: streaming({ think: (thought) => inContent(`<think>\n${thought}\n</think>\n\n`) }),
  error: (code, message, type = 'server_error') => ({ error: { code, message, type } }),
};

const OWN = { gemini, mistral, deepseek, groq, openrouter, ollama, vllm, 'llama.cpp': llamaCpp };

export const DIALECTS = Object.fromEntries(Object.entries(OWN).map(([name, own]) => [name, { ...chat, ...own }]));
