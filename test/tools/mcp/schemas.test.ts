import { expect, test } from 'vitest';
import { compileSchema } from '../../../libs/tools/mcp/schema.js';

const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest });

test('a root oneOf is shown as a plain object, and still enforced', () => {
  const $defs = { byName: object({ name: { type: 'string' } }, { required: ['name'] }) };
  const byId = object({ id: { type: 'integer' } }, { required: ['id'] });
  const { shown, check } = compileSchema({ oneOf: [byId, { $ref: '#/$defs/byName' }], $defs });
  const properties = { ...byId.properties, ...$defs.byName.properties };
  expect(shown).toEqual(object(properties, { $defs, description: expect.stringContaining('oneOf') }));
  expect([check({ id: 1 }), check({ name: 'a' })]).toEqual([undefined, undefined]);
  expect(check({ id: 1, name: 'a' })).toContain('exactly one');
});

test.each([
  ['a draft-07 tuple', { type: 'array', items: [{ type: 'string' }], additionalItems: false }, ['a'], ['a', 'b']],
  ['a draft-04 bound', { type: 'number', minimum: 0, exclusiveMinimum: true }, 1, 0],
  ['a pattern from another language', { type: 'string', pattern: '^a\\_b$' }, 'a_b', 'ab'],
  ['a Unicode pattern', { type: 'string', pattern: '^\\p{L}+$' }, '木', '1'],
  ['an unknown format and keyword', { type: 'string', format: 'jql', 'x-order': 1 }, 'a', 1],
  ['a nullable value', { type: 'string', nullable: true }, null, 1],
  ['nullable without a type', { anyOf: [{ type: 'string' }], nullable: true }, 'a', 1],
  ['recursion', { type: 'array', items: { $ref: '#/properties/id' } }, [[[]]], [[1]]],
])('%s is understood', (_, id, good, bad) => {
  const { check } = compileSchema(object({ id }, { $schema: 'http://json-schema.org/draft-07/schema#', $async: true }));
  expect([check({ id: good }), check({ id: bad })]).toEqual([undefined, expect.stringContaining('arguments/id')]);
});

test('a problem names what to send, and arguments are never changed', () => {
  const properties = { mode: { enum: ['a', 'b'] }, size: { type: 'number', default: 1 } };
  const args = { mode: 'c', extra: 1 };
  const problem = compileSchema(object(properties, { additionalProperties: false })).check(args);
  expect(problem).toMatch(/additional properties: "extra"\n.*mode.*\["a","b"\]/);
  expect(args).toEqual({ mode: 'c', extra: 1 });
});

test('two schemas may share an $id', () => {
  const [text, number] = ['string', 'number'].map((type) => compileSchema(object({ a: { type } }, { $id: 'urn:x:y' })));
  expect([text.check({ a: 'x' }), number.check({ a: 1 })]).toEqual([undefined, undefined]);
});

test.each([
  [{ type: 'array' }, 'not of an object'],
  [object({ a: { $ref: '#/$defs/none' } }), "can't resolve"],
  [object({ a: { description: 'x'.repeat(100_000) } }), 'longer than'],
  [Array.from({ length: 40 }).reduce((a) => object({ a }), {}), 'nested more than'],
])('an unusable schema is refused with its reason: %#', (schema, reason) => {
  expect(() => compileSchema(schema)).toThrow(reason);
});

test('a pattern that backtracks without end is cut off', () => {
  const { check } = compileSchema(object({ a: { type: 'string', pattern: '^(a+)+$' } }));
  expect(check({ a: `${'a'.repeat(80)}!` })).toContain('could not be checked in time');
  expect(check({ a: 'aa' })).toBeUndefined();
});

test('a large definition that is referred to many times is enforced everywhere', () => {
  const fields = (count, schema) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`f${n}`, schema]));
  const $defs = { big: object(fields(800, { type: 'string' })) };
  const { check } = compileSchema(object(fields(1500, { $ref: '#/$defs/big' }), { $defs }));
  expect(check({ f1499: { f799: 1 } })).toContain('arguments/f1499/f799');
});
