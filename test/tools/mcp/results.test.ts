import fc from 'fast-check';
import { expect, test } from 'vitest';
import { textOf } from '../../../libs/core/messages.js';
import { MAX_IMAGES, readResult } from '../../../libs/tools/mcp/result.js';
import { pdfOf } from '../site.js';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const image = (data) => ({ type: 'image', mimeType: 'image/webp', data });
const embedded = (blob) => ({ type: 'resource', resource: { uri: 'file:///a.pdf', blob: btoa(blob) } });
const { signal } = new AbortController();

test('an image is sent as what its bytes are, up to a number', async () => {
  const { content } = await readResult({ content: Array(MAX_IMAGES + 1).fill(image(PNG)) }, signal);
  expect(content).toEqual([
    ...Array(MAX_IMAGES).fill({ type: 'image', mediaType: 'image/png', base64: PNG }),
    { type: 'text', text: '[Left out: image 9.]' },
  ]);
});

test.each([
  ['a page labelled as an image', { content: [image(btoa('<html>'))] }, /^<html>$/],
  ['a PDF that is embedded as a blob', { content: [embedded(String(pdfOf('Total is 42')))] }, /a\.pdf.*Total is 42/s],
  ['a damaged blob', { content: [embedded('%PDF-1.4 no')] }, /Left out.*damaged/],
  ['an unknown block', { content: [{ type: 'video' }, { type: 'text', text: 'kept' }] }, /unknown form.*\nkept/],
  ['structured content alone', { structuredContent: { a: 1 } }, /^{"a":1}$/],
  [
    'structured content and text',
    { content: [{ type: 'text', text: 'Done' }], structuredContent: { a: 1 } },
    /^Done\n{"a":1}$/,
  ],
  [
    'structured content twice',
    { content: [{ type: 'text', text: '{ "a": 1 }' }], structuredContent: { a: 1 } },
    /^{ "a": 1 }$/,
  ],
  ['blank text', { content: [{ type: 'text', text: ' ' }] }, /returned nothing/],
])('%s becomes text', async (_, reply, said) => {
  expect(textOf((await readResult(reply, signal)).content)).toMatch(said);
});

test('whatever a tool that has run returns, there is a result', async () => {
  const block = fc.record({
    type: fc.constantFrom('text', 'image', 'resource'),
    text: fc.jsonValue(),
    data: fc.string().map(btoa),
  });
  const reply = fc.record({ content: fc.oneof(fc.jsonValue(), fc.array(block)), isError: fc.jsonValue() });
  const property = fc.asyncProperty(reply, async (given) => {
    const { content, isError } = await readResult(given, signal);
    expect([content.length > 0, isError]).toEqual([true, given.isError === true]);
  });
  await fc.assert(property, { seed: 1 });
});
