// What every Model does, whichever API it speaks. aimock is written by others, so it shares no mistake with our stand-in.
import { LLMock } from '@copilotkit/aimock';
import { describe, expect, onTestFinished, test } from 'vitest';
import { textOf, textPart, toolCallsOf } from '../../libs/core/messages.js';
import { DIALECTS } from '../fakes/model/dialects.js';
import { inTurn } from '../fakes/model/server.js';
import { APIS, after, dialectStandIn, open, standIn, user } from './harness.js';

function fixtureOf({ status, message = 'Failed', text, toolCalls, reasoning, stop, usage }) {
  if (status) return { status, error: { message }, retryAfter: 0 };
  const calls = toolCalls?.map(({ name, input }) => ({
    name,
    arguments: JSON.stringify(input),
  }));
  const counts = usage && {
    input_tokens: usage.input,
    prompt_tokens: usage.input,
    output_tokens: usage.output,
    completion_tokens: usage.output,
  };
  const fields = {
    content: text,
    toolCalls: calls,
    reasoning,
    usage: counts,
    finishReason: stop === 'end' ? 'stop' : stop,
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

async function aimock(api, answers, options) {
  const mock = new LLMock({ host: '127.0.0.1', port: 0, chunkSize: 7 });
  const next = inTurn(...answers);
  const requests = [];
  mock.on({ predicate: () => true }, ({ model, messages }) => {
    const said = messages.filter(({ role }) => role !== 'system');
    requests.push({
      model,
      messages: said.map((each) => ({ ...each, text: each.content, toolCallId: each.tool_call_id })),
    });
    return fixtureOf(next());
  });
  const url = await mock.start();
  onTestFinished(() => mock.stop());
  return { ...(await open(api, url, options)), requests };
}

/** Gemini signs its calls, and a signature is kept as reasoning. */
const withoutReasoning = (reply) => ({ ...reply, content: reply.content.filter(({ type }) => type !== 'reasoning') });

const CALLS = [
  { name: 'look', input: { q: 'a "quoted" {text} that is long enough to come in several pieces 木' } },
  { name: 'look', input: {} },
];

describe.each([
  ...APIS.flatMap((api) => [
    [api, 'the stand-in', standIn],
    [api, 'aimock', aimock],
  ]),
  ...Object.keys(DIALECTS).map((dialect) => [dialect, 'its stand-in', dialectStandIn]),
])('%s against %s', (api, _, start) => {
  test('streamed text arrives whole', async () => {
    const text = 'data: one\n\nevent: two\r\n木 😀 '.repeat(40);
    const { ask } = await start(api, [{ text }]);
    const { content, stop } = await ask();
    expect([textOf(content), stop]).toEqual([text, 'end']);
  });

  test.each(['anthropic/claude-haiku-4-5-20251001', 'openai/gpt-5.4', 'openrouter/vendor/Model:free'])(
    'the id of %s is sent as written',
    async (name) => {
      const { ask, requests } = await start(api, [{ text: 'ok' }], { name });
      await ask();
      expect(requests[0].model).toBe(name.slice(name.indexOf('/') + 1));
    },
  );

  test('tool calls are returned in order, and their results go back paired', async () => {
    const { ask, requests } = await start(api, [{ text: 'Looking.', toolCalls: CALLS }, { text: 'Done.' }]);
    const reply = await ask();
    expect(withoutReasoning(reply)).toMatchObject({ stop: 'tool_calls', content: [textPart('Looking.'), ...CALLS] });
    expect(textOf((await ask({ messages: after([user('Hello')], reply) })).content)).toBe('Done.');
    expect(requests[1].messages.filter(({ role }) => role === 'tool')).toMatchObject(
      toolCallsOf(reply.content).map(({ id }) => ({ toolCallId: id, text: 'found' })),
    );
  });

  test('a tool call that finishes as a plain stop is still a call', async () => {
    const { ask } = await start(api, [{ toolCalls: CALLS, stop: 'end' }]);
    expect(withoutReasoning(await ask())).toMatchObject({ stop: 'tool_calls', content: CALLS });
  });

  test('a call is dropped while tools are withheld', async () => {
    const { ask } = await start(api, [{ text: 'So far.', toolCalls: CALLS }]);
    expect(await ask({ withholdTools: true })).toMatchObject({ stop: 'end', content: [textPart('So far.')] });
  });

  test('a reply that is cut short keeps its text and none of its calls', async () => {
    const { ask } = await start(api, [{ text: 'Half', toolCalls: CALLS, stop: 'length' }]);
    expect(await ask()).toMatchObject({ stop: 'length', content: [textPart('Half')] });
  });

  test('reasoning is kept apart from the text', async () => {
    const { ask } = await start(api, [{ reasoning: 'A private thought.', text: 'Public.' }]);
    const { content } = await ask();
    expect(textOf(content)).toBe('Public.');
    expect(JSON.stringify(content.filter(({ type }) => type === 'reasoning'))).toContain('A private thought.');
  });

  test("usage is the provider's, at the operator's price", async () => {
    const info = { price: { input: 3, output: 15 } };
    const { ask } = await start(api, [{ text: 'ok', usage: { input: 1000, output: 200 } }], { info });
    const counts = { inputTokens: 1000, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 200 };
    expect((await ask()).usage).toEqual({ ...counts, usd: 0.006 });
  });

  test.each([
    [401, 'Invalid key', 'auth', 1],
    [402, 'Payment required', 'billing', 1],
    [400, 'Your credit balance is too low', 'billing', 1],
    [400, 'prompt is too long: 210000 tokens > 200000 maximum', 'context_overflow', 1],
    [400, "This model's maximum context length is 8192 tokens", 'context_overflow', 1],
    [404, 'No such model', 'invalid_request', 1],
    [429, 'Slow down', 'rate_limit', 4],
    [529, 'Overloaded', 'overloaded', 4],
  ])('HTTP %i "%s" is %s after %i tries', async (status, message, kind, tries) => {
    const { failure, requests } = await start(api, [{ status, message }]);
    expect(await failure()).toMatchObject({ name: 'ModelError', kind, message: expect.stringContaining(message) });
    expect(requests).toHaveLength(tries);
  });

  test('a passing error is outlived', async () => {
    const { ask } = await start(api, [{ status: 500 }, { status: 429 }, { text: 'ok' }]);
    expect(textOf((await ask()).content)).toBe('ok');
  });
});

test.for(APIS)('%s: a lower limit on output reaches the provider', async (api) => {
  const { ask, requests } = await standIn(api, [{ text: 'ok' }]);
  await ask({ maxOutputTokens: 543 });
  expect(JSON.stringify(requests[0].body)).toMatch(/"max_\w*tokens":543\b/);
});
