import { Ajv2020 } from 'ajv/dist/2020.js';
import { describe, expect, test } from 'vitest';
import { textOf } from '../../libs/core/messages.js';
import { plainSchema } from '../../libs/models/plain-schema.js';
import { APIS, dialectStandIn, LOOK, standIn } from './harness.js';

const toolWith = (name, q) => ({ name, description: 'A tool.', schema: { type: 'object', properties: { q } } });
const SOUND = toolWith('mcp__sound', { type: 'string', minLength: 1 });
const ODD = toolWith('mcp__odd', { type: 'string', pattern: 'a+' });
const TOOLS = [LOOK, ODD, SOUND];
const schemasOf = ({ tools }) => tools.map(({ schema }) => schema);

/** A provider that refuses a request with the first tool that `isRefused`, in the given words. */
async function refusing(api, isRefused, words) {
  const warnings = [];
  const model = await standIn(api, [], { retry: { log: { warn: (fields) => warnings.push(fields) } } });
  model.far.respond = ({ tools }) => {
    const position = tools.findIndex(isRefused);
    return position < 0 ? { text: 'ok' } : { status: 400, message: words(tools[position].name, position) };
  };
  return { ...model, warnings };
}

describe.each(APIS)('%s', (api) => {
  describe.each([
    ['its name', (name) => `Invalid schema for function '${name}': 'role' is not allowed.`],
    ['its position', (_, position) => `tools.${position}.custom.input_schema: JSON schema is invalid.`],
    ["Gemini's position", (_, position) => `Unknown name at 'tools[0].function_declarations[${position}].parameters'`],
    ['no word of which', () => 'Failed to initialize samplers: failed to parse grammar'],
  ])('a refusal with %s', (_, words) => {
    test.each([
      ['simplifies', ({ schema }) => schema.properties.q.pattern, [LOOK.schema, plainSchema(ODD.schema), SOUND.schema]],
      ['leaves out', ({ name }) => name === ODD.name, [LOOK.schema, SOUND.schema]],
    ])('%s that tool alone, says so once and remembers', async (_, isRefused, schemas) => {
      const { ask, requests, warnings } = await refusing(api, isRefused, words);
      expect(textOf((await ask({ tools: TOOLS })).content)).toBe('ok');
      const searching = requests.length;
      await ask({ tools: TOOLS });
      expect(requests.slice(searching).map(schemasOf)).toEqual([schemas]);
      expect(requests.filter(({ status }) => status === 200)).toHaveLength(2);
      expect(warnings).toMatchObject([{ tool: ODD.name }]);
    });
  });
});

test.each([
  ['before any text spares the tool', [], 'ok', 2],
  ['after some text blames no tool', [{ choices: [{ delta: { content: 'So' } }] }], 'invalid_request', 1],
])('a refusal inside the stream %s', async (_, opening, outcome, tries) => {
  const error = {
    code: 400,
    message: 'Provider returned error',
    metadata: { raw: "Invalid schema for function 'mcp__odd'" },
  };
  const { ask, requests } = await standIn('openai-chat', [{ events: [...opening, { error }] }, { text: 'ok' }]);
  const given = await ask({ tools: TOOLS }).then(
    ({ content }) => textOf(content),
    ({ kind }) => kind,
  );
  expect([given, requests.length]).toEqual([outcome, tries]);
});

test('a tool whose schema has changed is offered again', async () => {
  const isRefused = ({ name, schema }) => name === ODD.name && schema.properties.q.type === 'string';
  const { ask, requests } = await refusing('anthropic', isRefused, (name) => `Bad tool '${name}'`);
  await ask({ tools: [ODD], withholdTools: true });
  await ask({ tools: [toolWith(ODD.name, { type: 'number' })] });
  expect(requests.slice(-2).map(({ tools }) => tools.length)).toEqual([0, 1]);
});

test.each([
  ['messages.1: tool_use ids were found without tool_result blocks', 1],
  ['llama2 does not support tools', 1],
  ['The schema is bad, whatever it is', 7],
])('"%s" blames no tool, and ends after %i tries', async (message, tries) => {
  const { failure, requests, warnings } = await refusing('anthropic', Boolean, () => message);
  expect(await failure({ tools: TOOLS })).toMatchObject({ kind: 'invalid_request' });
  expect([requests.length, warnings]).toEqual([tries, []]);
});

const RICH = {
  type: 'object',
  additionalProperties: false,
  $defs: { node: { type: 'object', properties: { next: { $ref: '#/$defs/node' } } } },
  properties: {
    pattern: { type: ['string', 'null'], pattern: 'a+', description: 'A word.' },
    kind: { oneOf: [{ const: 'a' }, { type: 'integer', enum: [1, 2] }] },
    tree: { anyOf: [{ $ref: '#/$defs/node' }, { type: 'null' }] },
    either: { anyOf: [{ anyOf: [{ type: 'string' }, { type: 'number' }] }, { type: 'null' }] },
    both: { allOf: [{ properties: { a: { type: 'string' } } }, { properties: { b: { type: 'string' } } }] },
  },
  required: ['pattern', 'gone'],
};

test('a plain schema keeps the shape, and tells the other rules in words', () => {
  const plain = plainSchema(RICH);
  expect(plain).toEqual({
    type: 'object',
    required: ['pattern'],
    properties: {
      pattern: { type: 'string', description: 'A word. {"pattern":"a+"}' },
      kind: {
        anyOf: [
          { type: 'string', enum: ['a'] },
          { type: 'integer', description: '{"enum":[1,2]}' },
        ],
      },
      tree: { type: 'object', properties: { next: { type: 'object', properties: {} } } },
      either: { anyOf: [{ type: 'string' }, { type: 'number' }] },
      both: { type: 'object', properties: { a: { type: 'string' }, b: { type: 'string' } } },
    },
  });
  expect([new Ajv2020().validateSchema(plain), plainSchema(plain)]).toEqual([true, plain]);
});

test('references that multiply do not make a plain schema huge', () => {
  const level = (n) => ({ properties: { a: { $ref: `#/$defs/${n + 1}` }, b: { $ref: `#/$defs/${n + 1}` } } });
  const $defs = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [n, level(n)]));
  expect(JSON.stringify(plainSchema({ $defs, ...level(0) })).length).toBeLessThan(50_000);
});

test.each([
  ['gemini', 'gemini/large', 1],
  ['gemini', 'corp/large', 2],
  ['llama.cpp', 'corp/large', 2],
])('%s as %s takes a rich schema in %i tries', async (dialect, name, tries) => {
  const { ask, requests } = await dialectStandIn(dialect, [{ text: 'ok' }], { name });
  await ask({ tools: [LOOK, { ...ODD, schema: RICH }] });
  expect([requests.length, requests.at(-1).tools.length]).toEqual([tries, 2]);
});

test('Gemini takes a tool without arguments', async () => {
  const { ask, requests } = await dialectStandIn('gemini', [{ text: 'ok' }]);
  await ask({ tools: [{ ...LOOK, schema: { type: 'object', additionalProperties: false } }] });
  expect(requests).toMatchObject([{ status: 200, tools: [{ name: 'look' }] }]);
});
