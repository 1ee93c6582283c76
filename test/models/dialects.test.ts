import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { EFFORTS } from '../../libs/config/config.js';
import { textOf, textPart } from '../../libs/core/messages.js';
import { providerError } from '../../libs/models/failure.js';
import { chatRequest } from '../../libs/models/openai/chat-request.js';
import { dialectOf } from '../../libs/models/openai/dialects.js';
import { splitThinking } from '../../libs/models/think-tags.js';
import { DIALECTS, GEMINI_SIGNATURE } from '../fakes/model/dialects.js';
import { after, dialectStandIn, refOf, result, standIn, user } from './harness.js';

const CALL = { name: 'look', input: { q: 'a' } };
const refused = (requests) => requests.filter(({ status }) => status !== 200);

/** Another model made this call, and the turn was stopped before its answer. */
const FOREIGN = [
  user('Hello'),
  { role: 'assistant', content: [{ type: 'tool_call', id: 'toolu_01A09q90qw90lq917835lq9', ...CALL }] },
  result('toolu_01A09q90qw90lq917835lq9', textPart('found')),
  user('Go on'),
];

/** A tool call, its answer and a second turn, each with reasoning. Gives the last reply. */
async function converse({ ask }) {
  const request = { cacheKey: 'session' };
  const called = after(FOREIGN, await ask({ ...request, messages: FOREIGN }));
  const answered = after(called, await ask({ ...request, messages: called }));
  return ask({ ...request, messages: [...answered, user('And then?')] });
}
const CONVERSATION = [
  { reasoning: 'First.', toolCalls: [CALL, { ...CALL, input: { q: 'b' } }] },
  { reasoning: 'Second.', text: 'Found.' },
  { reasoning: 'Third.', text: 'Done.', usage: { input: 70, cacheRead: 30, cacheWrite: 0, output: 20 } },
];

describe.each(Object.keys(DIALECTS))('%s', (dialect) => {
  test("takes another model's history, a tool call and a second turn without a refusal", async () => {
    const model = await dialectStandIn(dialect, CONVERSATION);
    const { content, usage } = await converse(model);
    expect([textOf(content), refused(model.requests)]).toEqual(['Done.', []]);
    expect(usage).toMatchObject({ inputTokens: 70, cacheReadTokens: 30, outputTokens: 20 });
  });

  test('is learned behind a gateway that gives nothing away, and then remembered', async () => {
    const options = { name: 'corp/large', retry: { effort: 'max' }, info: { maxOutputTokens: 30_000 } };
    const model = await dialectStandIn(dialect, [...CONVERSATION, ...CONVERSATION], options);
    expect(textOf((await converse(model)).content)).toBe('Done.');
    const learning = model.requests.length;
    await converse(model);
    expect(model.requests.slice(learning).map(({ status }) => status)).toEqual([200, 200, 200]);
  });

  test.each(EFFORTS)('refuses nothing in a request with the effort %s and a reply schema', (effort) => {
    const provider = { baseUrl: 'https://llm.example.org', dialect };
    const target = { ref: refOf('corp/large'), provider, maxOutputTokens: 100, effort };
    const request = { system: '', messages: FOREIGN, tools: [], replySchema: { type: 'object' }, cacheKey: 'session' };
    const body = JSON.parse(JSON.stringify(chatRequest(request, target, dialectOf(target))));
    expect([...DIALECTS[dialect].refusals(body)]).toEqual([]);
  });
});

test.each([
  ['gemini', { tool_calls: [{ extra_content: { google: { thought_signature: GEMINI_SIGNATURE } } }, {}] }],
  ['mistral', { content: [{ type: 'thinking', thinking: [{ type: 'text', text: 'First.' }] }] }],
  ['deepseek', { reasoning_content: 'First.' }],
  ['ollama', { reasoning: 'First.' }],
  ['openrouter', { reasoning_details: [{ text: 'First.' }] }],
  ['vllm', { content: null }],
])('%s gets its reasoning back in its own form', async (dialect, message) => {
  const { ask, requests } = await dialectStandIn(dialect, CONVERSATION);
  await ask({ messages: after([user('Hello')], await ask()) });
  expect(requests[1].body.messages[2]).toMatchObject(message);
});

test.each([
  ['corp', 'xhigh', { reasoning_effort: 'xhigh' }],
  ['openrouter', 'low', { reasoning: { effort: 'low' } }],
  ['gemini', 'none', { reasoning_effort: 'minimal' }],
  ['mistral', 'low', { reasoning_effort: 'high' }],
  ['groq', 'max', { reasoning_effort: 'high' }],
  ['deepseek', 'none', { thinking: { type: 'disabled' } }],
  ['zai', 'none', { thinking: { type: 'disabled' } }],
  ['vllm', 'none', { chat_template_kwargs: { enable_thinking: false } }],
])('%s is sent the effort %s as %j', async (provider, effort, params) => {
  const { ask, requests } = await standIn('openai-chat', [{}], { name: `${provider}/large`, retry: { effort } });
  await ask();
  expect(requests[0].body).toMatchObject(params);
});

test.each([
  ['corp/large', 'https://generativelanguage.googleapis.com/v1beta/openai', { signatures: 'required' }],
  ['openai/large', 'https://api.groq.com/openai/v1', { reasoning: 'refused' }],
  ['local/mistral-small', 'http://127.0.0.1:11434/v1', { noToolChoice: true }],
  ['corp/google/gemini-3-pro', 'https://llm.example.org', { signatures: 'required' }],
  ['corp/devstral', 'https://llm.example.org', { shortCallIds: true, omits: [] }],
  ['openrouter/google/gemini-3-pro', 'https://llm.example.org', { signatures: 'returned' }],
])('%s at %s has %j', (name, baseUrl, rules) => {
  expect(dialectOf({ ref: refOf(name), provider: { baseUrl } })).toMatchObject(rules);
});

test('a change that did not help is forgotten', async () => {
  const answers = [{ status: 400, message: 'Bad stream_options' }, { status: 400, message: 'Still bad' }, {}];
  const { ask, failure, requests } = await standIn('openai-chat', answers, { name: 'corp/large' });
  expect(await failure()).toMatchObject({ kind: 'invalid_request' });
  await ask();
  expect(requests.map(({ body }) => 'stream_options' in body)).toEqual([true, false, true]);
});

test.each([
  [400, 'The input token count (9) exceeds the maximum number of tokens allowed (8).', 'context_overflow'],
  [400, 'Prompt contains 9 tokens, too large for model with 8 maximum context length', 'context_overflow'],
  [400, 'Please reduce the length of the messages or completion.', 'context_overflow'],
  [400, 'The decoder prompt (length 9) is longer than the maximum model length of 8.', 'context_overflow'],
  [500, 'the request exceeds the available context size, try increasing it', 'context_overflow'],
  [429, 'Your prepayment credits are depleted.', 'billing'],
  [402, 'Insufficient Balance', 'billing'],
  [403, 'Key limit exceeded (total limit).', 'billing'],
  [429, 'You exceeded your current quota, please check your plan and billing details.', 'rate_limit'],
  [400, 'API key not valid. Please pass a valid API key.', 'auth'],
  [400, 'Failed to call a function.', 'bad_reply', 'tool_use_failed'],
  [429, 'Budget has been exceeded! Current cost: 5.0, Max budget: 1.0', 'billing', 'budget_exceeded'],
  [500, 'tools param requires --jinja flag', 'invalid_request'],
  [400, 'Organization has blocked API access.', 'billing', 'blocked_api_access'],
])('HTTP %i "%s" is %s', (status, message, kind, code = undefined) => {
  expect(providerError({ status, error: { message, code } }).kind).toBe(kind);
});

test.each(Object.keys(DIALECTS))('an error inside the stream of %s keeps its words', async (dialect) => {
  const { failure } = await dialectStandIn(dialect, [{ text: 'So', fault: 'error' }], { retry: { attempts: 1 } });
  expect(await failure()).toMatchObject({ kind: 'overloaded', message: expect.stringContaining('Overloaded') });
});

test.each([
  [400, "The response was filtered due to the prompt triggering Azure OpenAI's content management policy."],
  [403, 'vendor/large requires moderation on Vendor. Your input was flagged for "violence".'],
])('HTTP %i "%s" is a refusal that costs nothing, and no fault of the key', async (status, message) => {
  const { ask, requests } = await standIn('openai-chat', [{ status, message }]);
  expect(await ask()).toMatchObject({ stop: 'refusal', content: [], usage: { inputTokens: 0, outputTokens: 0 } });
  expect(requests).toHaveLength(1);
});

test("the wait in Gemini's message is kept", () => {
  const error = [{ error: { code: 429, message: 'Quota exceeded. Please retry in 26.5s.' } }];
  expect(providerError({ status: 429, error }).retryAfterMs).toBe(26_500);
});

describe('reasoning between tags', () => {
  const answerOf = (text, context = {}) =>
    splitThinking(text, { unfinished: false, separated: false, ...context }).answer;

  test.each([
    ['<think>Hm.</think>Yes.', 'Yes.'],
    ['\n<think>\n\n</think>\n\nYes.', 'Yes.'],
    ['<think>One.</think><think>Two.</think> Yes.', 'Yes.'],
    ['[THINK]Hm.[/THINK]Yes.', 'Yes.'],
    ['<thought>Hm.</thought>Yes.', 'Yes.'],
    ['<think>They ask about `</think>`. Hm.</think>Yes.', 'Yes.'],
    ['<think>Maybe {"pass":false}</think>{"pass":true}', '{"pass":true}'],
    ['<think>Hm.</think>It ends with </think>.', 'It ends with </think>.'],
    ['<think>\nNever closed', ''],
    ['Hm.\n</think>\n\nYes.', 'Yes.'],
    ['Hm.</think>Yes.', 'Yes.'],
    ['I will call `look`</think>\n\nYes.', 'Yes.'],
    ['They ask about `<think>`.\n</think>\nYes.', 'Yes.'],
  ])('%j leaves %j', (text, answer) => expect(answerOf(text)).toBe(answer));

  test.each([
    'Qwen writes <think>its reasoning</think> first.',
    'Strip all up to </think> from the text.',
    'Split on `</think>` or "</think>".',
    'Use `text.split(/x</think>/)` here.',
    'For example:\n```\nHm.\n</think>\n```',
    '<think> is the tag that opens it.',
    '<think> and </think> wrap the reasoning.',
    '{"reason":"The answer holds x</think>y"}',
  ])('%j is an answer', (text) => expect(answerOf(text)).toBe(text));

  test.each([
    ['openai-chat', 'openai.gpt-oss-120b', '<reasoning>Hm.</reasoning><reasoning>So.</reasoning>Yes.', 'Yes.'],
    ['openai-chat', 'large', '<reasoning>As asked.</reasoning>Yes.', '<reasoning>As asked.</reasoning>Yes.'],
    ['openai-responses', 'qwen3', '<think>Hm.</think>Yes.', 'Yes.'],
    ['anthropic', 'qwen3', '<think>Hm.</think>Yes.', 'Yes.'],
    ['anthropic', 'large', '<thinking>As asked.</thinking>Yes.', '<thinking>As asked.</thinking>Yes.'],
  ])('on %s, %s writes %j and answers %j', async (api, id, text, answer) => {
    const { ask } = await standIn(api, [{ text }], { name: `corp/${id}` });
    expect(textOf((await ask()).content)).toBe(answer);
  });

  test('an answer comes out whole, whatever the reasoning before it', () => {
    const words = fc.string().map((text) => `A${text}.`);
    const property = fc.property(words, words, (thought, answer) => {
      expect([answerOf(`<think>${thought}</think>\n${answer}`), answerOf(answer)]).toEqual([answer, answer]);
    });
    fc.assert(property, { seed: 1 });
  });

  test('a model that leaves out the opening tag shows nothing when it is cut off before the closing one', async () => {
    const { ask } = await dialectStandIn('vllm', [CONVERSATION[1], { text: 'Let me see', stop: 'length' }]);
    await ask();
    expect(await ask()).toMatchObject({ stop: 'length', content: [] });
  });
});
