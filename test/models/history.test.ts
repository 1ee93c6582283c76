// The stand-in refuses what the real APIs refuse, so a reply here means that the request was valid.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { textOf, textPart, toolCallsOf } from '../../libs/core/messages.js';
import { APIS, after, IMAGE, LOOK, result, standIn, user } from './harness.js';

const CALL = { name: 'look', input: { q: 'a' } };
const called = (id) => ({ role: 'assistant', content: [{ type: 'tool_call', id, ...CALL }] });

describe.each(APIS)('%s', (api) => {
  test('reasoning goes back unchanged after storage, and a growing history is read from the cache', async () => {
    const thoughts = ['First I look. '.repeat(9), 'Then again.'];
    const { ask, requests } = await standIn(
      api,
      thoughts.map((reasoning) => ({ reasoning, toolCalls: [CALL] })),
    );
    let messages = [user('Hello')];
    const usages = [];
    for (let round = 0; round < 3; round++) {
      const reply = await ask({ messages, cacheKey: 'session' });
      messages = JSON.parse(JSON.stringify(after(messages, reply)));
      usages.push(reply.usage);
    }
    expect(requests[2].messages.flatMap(({ reasoning }) => reasoning?.text ?? [])).toEqual(thoughts);
    const [first, second, third] = usages;
    expect(first.cacheWriteTokens).toBeGreaterThan(0);
    expect(second).toMatchObject({ inputTokens: 0, cacheReadTokens: first.cacheWriteTokens });
    expect(third.cacheReadTokens).toBe(second.cacheReadTokens + second.cacheWriteTokens);
  });

  test('without a cache key nothing is marked for the cache', async () => {
    const { ask, requests } = await standIn(api, [{}]);
    await ask();
    expect(JSON.stringify(requests[0].body)).not.toContain('cache');
  });

  test('withheld tools stay in the request, so signed reasoning holds', async () => {
    const { ask, requests } = await standIn(api, [{ reasoning: 'Hm.', toolCalls: [CALL] }, { text: 'ok' }]);
    await ask({ messages: after([user('Hello')], await ask()), withholdTools: true });
    expect(requests[1]).toMatchObject({ status: 200, system: 'Be brief.', tools: [LOOK], toolsWithheld: true });
  });

  test('a refusal leaves nothing behind', async () => {
    const { ask } = await standIn(api, [{ text: 'Step one', toolCalls: [CALL], stop: 'refusal' }]);
    expect(await ask()).toMatchObject({ stop: 'refusal', content: [] });
  });

  test.each([
    ['', {}],
    ['{"q": "cut', '{"q": "cut'],
    ['[1]', '[1]'],
    [`{"q":${'['.repeat(200)}${']'.repeat(200)}}`, expect.any(String)],
  ])('odd arguments reach the caller, and do not poison the history: %#', async (written, input) => {
    const { ask } = await standIn(api, [
      { text: ' ', toolCalls: [{ name: 'no such.tool', input: written }] },
      { text: 'ok' },
    ]);
    const reply = await ask();
    expect(reply.content).toEqual([{ type: 'tool_call', id: expect.any(String), name: 'no such.tool', input }]);
    expect(textOf((await ask({ messages: after([user('Hello')], reply) })).content)).toBe('ok');
  });

  test('calls with a repeated or missing id get ids of their own', async () => {
    const { ask } = await standIn(api, [{ toolCalls: ['same', 'same', ''].map((id) => ({ ...CALL, id })) }]);
    const ids = toolCallsOf((await ask()).content).map(({ id }) => id);
    expect(new Set(ids.filter(Boolean)).size).toBe(3);
  });

  test.each([true, false])('images from users and tools are sent only if the model takes them: %s', async (images) => {
    const { ask, requests } = await standIn(api, [{}], { info: { images } });
    await ask({ messages: [{ role: 'user', content: [IMAGE] }, called('a'), result('a', IMAGE)] });
    const sent = requests[0].messages.flatMap((message) => message.images ?? []);
    expect(sent).toEqual(images ? Array(2).fill('data:image/png;base64,AAAA') : []);
    expect(requests[0].messages[0].text.includes('left out')).toBe(!images);
  });

  test.each([[[textPart('No')]], [[textPart('No'), IMAGE]]])(
    'a failed call is marked as failed: %#',
    async (content) => {
      const { ask, requests } = await standIn(api, [{}]);
      await ask({ messages: [user('Hello'), called('a'), { ...result('a', ...content), isError: true }] });
      const { isError, text } = requests[0].messages[2];
      expect(isError || text.startsWith('Error:')).toBe(true);
    },
  );

  test('a reply schema is sent only to a model that is known to take one', async () => {
    const replySchema = { type: 'object', properties: { passed: { type: 'boolean' } }, required: ['passed'] };
    const [known, other] = [await standIn(api, [{}]), await standIn(api, [{}], { name: 'local/llama' })];
    await Promise.all([known, other].map(({ ask }) => ask({ replySchema, tools: [] })));
    expect(known.requests[0].replySchema).toEqual({ ...replySchema, additionalProperties: false });
    expect(other.requests[0].replySchema).toBeUndefined();
  });

  test('any history of any other model makes a valid request', async () => {
    const { ask, requests } = await standIn(api, [{}]);
    const text = fc.string({ unit: fc.constantFrom('a', ' ', '\n', '.', '\0', '\ud83d', '木', '😀'), maxLength: 4 });
    const input = fc.oneof(text, fc.dictionary(text, text, { maxKeys: 2, noNullPrototype: true }));
    const call = fc.record({ type: fc.constant('tool_call'), id: text, name: text, input });
    const round = fc.tuple(text, text, fc.uniqueArray(call, { selector: ({ id }) => id, maxLength: 3 }));
    const property = fc.asyncProperty(fc.array(round, { maxLength: 4 }), text, async (rounds, last) => {
      const history = rounds.flatMap(([asked, said, calls]) =>
        after([user(asked)], { content: [textPart(said), ...calls] }),
      );
      await ask({ system: last, messages: [...history, user(last)], tools: [{ ...LOOK, description: last }] });
      expect(JSON.stringify(requests.at(-1).body)).not.toContain('\\ud83d');
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});
