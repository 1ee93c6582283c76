import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readPayload, valueAt } from '../../libs/admission/webhook/payload.js';

const [JSON_TYPE, FORM] = ['application/json', 'application/x-www-form-urlencoded'];
const read = (body, type, more = {}) => readPayload(Buffer.from(body), new Headers({ 'content-type': type, ...more }));

test.for([
  ['JSON with a BOM and CRLF', '\ufeff{\r\n "key": "a b"\r\n}', JSON_TYPE, '{"key":"a b"}', 'a b'],
  ['JSON in UTF-16', Buffer.from('\ufeff{"key":"é"}', 'utf16le'), JSON_TYPE, '{"key":"é"}', 'é'],
  ['JSON that is labelled as a form', '{"key":"a=b"}', FORM, '{"key":"a=b"}', 'a=b'],
  ['a long number', '{"key":12345678901234567891}', JSON_TYPE, '{"key":12345678901234567891}', '12345678901234567891'],
  ['an object as the value', '{"key":{"b":true,"a":1}}', JSON_TYPE, '{"key":{"b":true,"a":1}}', '{"a":"1","b":true}'],
  ['null as the value', '{"key":null}', JSON_TYPE, '{"key":null}', undefined],
  ['a form', 'key=disk+full&host=db%201', FORM, 'key: disk full\nhost: db 1', 'disk full'],
  ['a form that wraps JSON', 'payload=%7B%22key%22%3A%22a%22%7D', FORM, '{"key":"a"}', 'a'],
  ['text that is labelled as a form', 'Disk 95% + rising', FORM, 'Disk 95% + rising', undefined],
  ['text that begins like JSON', '[FIRING] disk', 'text/plain', '[FIRING] disk', undefined],
  ['Latin-1 with no label', Buffer.from('café', 'latin1'), '', 'café', undefined],
])('%s is read', ([, body, type, text, value]) => {
  const payload = read(body, type);
  expect([payload.text, valueAt(payload, '/key')]).toEqual([text, value]);
});

test.for([
  ['{"a":', JSON_TYPE, {}, 400, 'not JSON'],
  ['"\\'.repeat(300_000), JSON_TYPE, {}, 400, 'not JSON'],
  ['['.repeat(500_000), 'text/plain', {}, 400, '64 levels'],
  ['a\0b', 'application/octet-stream', {}, 415, 'Send JSON'],
  ['--a', 'multipart/form-data; boundary=a', {}, 415, 'Send JSON'],
  ['{}', JSON_TYPE, { 'content-encoding': 'gzip' }, 415, 'compressed'],
])('bad body %# is refused with its cause', ([body, type, more, status, cause]) => {
  const refusal = expect.objectContaining({ status, message: expect.stringContaining(cause) });
  expect(() => read(body, type, more)).toThrow(refusal);
});

test('a pointer follows arrays and escapes, and finds nothing that the payload does not hold', () => {
  const payload = read('{"alerts":[{"a/b~c":"x"}]}', JSON_TYPE);
  const pointers = ['/alerts/0/a~1b~0c', '/alerts/length', '/constructor', '/alerts/1/a'];
  expect(pointers.map((pointer) => valueAt(payload, pointer))).toEqual(['x', undefined, undefined, undefined]);
});

test('JSON loses only its spacing', () => {
  const property = fc.property(fc.json({ maxDepth: 4, stringUnit: 'binary' }), (json) => {
    const value = JSON.parse(json);
    expect(read(JSON.stringify(value, null, 2), JSON_TYPE).text).toBe(JSON.stringify(value));
  });
  fc.assert(property, { seed: 19, numRuns: 200 });
});
