import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { textPart, toolCallsOf } from '../../libs/core/messages.js';
import { collectCalls } from '../../libs/models/openai/chat-calls.js';
import { after, standIn, user } from './harness.js';

const CALL = { name: 'look', input: { q: 'a' } };

/** The body of the request that follows a first reply. */
async function replay({ ask, requests }) {
  await ask({ messages: after([user('Hello')], await ask()) }).catch(() => {});
  return requests[1].body;
}

describe('Anthropic Messages', () => {
  test.each([
    ['pause_turn', 'paused'],
    ['model_context_window_exceeded', 'context_full'],
    ['stop_sequence', 'end'],
  ])('%s is %s', async (reason, stop) => {
    const { ask } = await standIn('anthropic', [{ text: 'So', stop: reason }]);
    expect(await ask()).toMatchObject({ stop, content: [textPart('So')] });
  });

  test('the calls of a reply that failed its schema are never returned', async () => {
    const { failure } = await standIn('anthropic', [{ toolCalls: [CALL], stop: 'schema_enforcement_failed' }]);
    expect(await failure()).toMatchObject({ kind: 'bad_reply' });
  });

  test('empty and redacted thinking goes back in order, and unknown blocks and events are passed over', async () => {
    const blocks = [
      { type: 'redacted_thinking', data: 'opaque' },
      { type: 'thinking', thinking: '', signature: 'signed' },
      { type: 'tool_use', id: 'toolu_1', ...CALL },
    ];
    const events = [
      ...[...blocks, { type: 'new_block' }].map((content_block, index) => ({
        type: 'content_block_start',
        index,
        content_block,
      })),
      { type: 'new_event' },
      { type: 'message_delta', delta: { stop_reason: 'tool_use' } },
      { type: 'message_stop' },
    ];
    const body = await replay(await standIn('anthropic', [{ events }]));
    expect(body.messages[1].content).toEqual(blocks);
    expect(body).not.toHaveProperty('thinking');
  });
});

describe('OpenAI Responses', () => {
  test('nothing is stored, tools are not strict, and items go back with their ids and phase', async () => {
    const content = [{ type: 'output_text', text: 'Looking.', annotations: [] }];
    const output = [
      { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'sealed' },
      { type: 'message', id: 'msg_1', role: 'assistant', status: 'completed', phase: 'commentary', content },
      { type: 'function_call', id: 'fc_1', call_id: 'call_1', name: 'look', arguments: '{}' },
    ];
    const events = [{ type: 'response.completed', response: { output } }];
    const body = await replay(await standIn('openai-responses', [{ events }]));
    expect(body).toMatchObject({ store: false, tools: [{ strict: false }] });
    expect(body.input.slice(1, -1)).toEqual(output);
  });

  test.each(['response.failed', 'response.completed'])('a failure in %s is classified', async (type) => {
    const events = [{ type, response: { status: 'failed', error: { code: 'context_length_exceeded' } } }];
    expect(await (await standIn('openai-responses', [{ events }])).failure()).toMatchObject({
      kind: 'context_overflow',
    });
  });
});

describe('Chat Completions', () => {
  const chunk = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] });
  const piece = (id, name, text, index = 0) => ({ index, id, function: { name, arguments: text } });
  const _ = undefined;
  const [A, B] = [{ q: 'a' }, { q: 'b' }];
  const [a, b] = [A, B].map((input) => JSON.stringify(input));

  test.each([
    ['two ids at index 0', [piece('1', 'look', a), piece('2', 'look', b)], [A, B]],
    ['two ids at index 0 with the same arguments', [piece('1', 'look', a), piece('2', 'look', a)], [A, A]],
    [
      'two ids at index 0, interleaved',
      [piece('1', 'look', ''), piece('2', 'look', ''), piece('1', _, a), piece('2', _, b)],
      [A, B],
    ],
    ['no ids and no index', [piece(_, 'look', a, null), piece(_, 'look', b, null)], [A, B]],
    ['id and name on every piece', [piece('1', 'look', '{"q":'), piece('1', 'look', '"a"}')], [A]],
    ['a new id on every piece', [piece('1', 'look', '{"q":'), piece('2', _, '"a"}')], [A]],
    ['a closing copy', [piece('1', 'look', a), piece('1', 'look', a)], [A]],
    ['a placeholder before the arguments', [piece('1', 'look', '{}'), piece(_, _, a)], [A]],
    ['a placeholder after the arguments', [piece('1', 'look', a), piece('1', 'look', '{}')], [A]],
    ['arguments as an object', [piece('1', 'look', A)], [A]],
  ])('%s', async (_name, pieces, inputs) => {
    const events = [...pieces.map((each) => chunk({ tool_calls: [each] })), chunk({}, 'stop')];
    const { content } = await (await standIn('openai-chat', [{ events }])).ask();
    expect(toolCallsOf(content).map(({ name, input }) => [name, input])).toEqual(
      inputs.map((input) => ['look', input]),
    );
  });

  test('calls come out whole however they are cut and numbered', () => {
    const inputs = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })), { maxLength: 4 });
    const property = fc.property(inputs, fc.integer({ min: 1, max: 9 }), fc.boolean(), (given, size, numbered) => {
      const texts = given.map((input) => JSON.stringify(input));
      const { add, calls } = collectCalls();
      for (const [n, text] of texts.entries()) {
        const index = numbered ? n : 0;
        add(piece(`id${n}`, 'look', '', index));
        for (let at = 0; at < text.length; at += size) add(piece(_, _, text.slice(at, at + size), index));
      }
      expect(calls.map((call) => call.arguments)).toEqual(texts);
    });
    fc.assert(property, { seed: 1 });
  });

  test('a local server gets no extras, and its unreported usage is estimated but not priced', async () => {
    const events = [chunk({ content: 'x'.repeat(400) }, 'eos')];
    const { ask, requests } = await standIn('openai-chat', [{ events }], { name: 'local/llama' });
    const { stop, usage } = await ask({ cacheKey: 'session', tools: [], messages: [user('One'), user('Two')] });
    expect(Object.keys(requests[0].body)).toEqual(['model', 'max_tokens', 'stream', 'stream_options', 'messages']);
    expect(requests[0].messages).toEqual([{ role: 'user', text: 'One\nTwo' }]);
    expect([stop, usage.inputTokens > 0, usage.outputTokens >= 100, usage.usd]).toEqual(['end', true, true, undefined]);
  });

  test('a GPT model that refuses tools with reasoning gets none', async () => {
    const { ask, requests } = await standIn('openai-chat', [{}], { name: 'proxy/gpt-5.6-sol' });
    await ask();
    expect(requests[0].body).toMatchObject({ reasoning_effort: 'none', max_completion_tokens: 32_000 });
  });

  test('Z.ai keeps its thinking, is never sent a tool choice, and has finish reasons of its own', async () => {
    const answers = [
      { text: 'So', stop: 'network_error' },
      { text: 'So', stop: 'sensitive' },
    ];
    const { ask, requests } = await standIn('openai-chat', answers, { name: 'zai/glm-5.3' });
    expect(await ask({ withholdTools: true })).toMatchObject({ stop: 'refusal', content: [] });
    expect(requests[1].body).toMatchObject({ thinking: { type: 'enabled', clear_thinking: false }, tool_stream: true });
    expect(requests[1]).toMatchObject({ tools: [], toolsWithheld: false });
  });

  test("OpenRouter's comments are skipped, its cost is used, and its reasoning goes back whole", async () => {
    const detail = (rest) => ({ type: 'reasoning.text', index: 0, ...rest });
    const details = [detail({ text: 'One ' }), detail({ text: 'two' }), detail({ signature: 'signed' })];
    const events = [
      ...details.map((each) => chunk({ reasoning_details: [each] })),
      { ...chunk({ tool_calls: [piece('1', 'look', a)] }, 'tool_calls'), usage: { prompt_tokens: 9, cost: 0.25 } },
    ];
    const body = events
      .map((event) => `: OPENROUTER PROCESSING\r\n\r\ndata: ${JSON.stringify(event)}\r\n\r\n`)
      .join('');
    const router = await standIn('openai-chat', [{ body }], { name: 'openrouter/anthropic/claude-sonnet-5' });
    expect((await replay(router)).messages[2].reasoning_details).toEqual([
      detail({ text: 'One two', signature: 'signed' }),
    ]);
    expect((await router.ask({ cacheKey: 'session' })).usage.usd).toBe(0.25);
    expect(router.requests[2].body.cache_control).toEqual({ type: 'ephemeral' });
  });
});
