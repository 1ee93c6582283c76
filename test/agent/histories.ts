// Any history at all: results that are missing, repeated, out of order or that answer no call, and empty blocks.
import fc from 'fast-check';

const id = fc.constantFrom('a', 'b', 'c');
const text = fc
  .oneof(fc.constantFrom(' ', 'nul\u0000', 'lone\ud800'), fc.string())
  .map((text) => ({ type: 'text', text }));
const image = fc.constant({ type: 'image', mediaType: 'image/png', data: 'AAAA' });
const content = fc.array(fc.oneof(text, image), { minLength: 1, maxLength: 2 });

const assistant = fc
  .tuple(fc.array(fc.oneof(text, fc.constant({ type: 'reasoning' })), { maxLength: 2 }), fc.uniqueArray(id), id)
  .map(([parts, ids, prefix]) => ({
    role: 'assistant',
    content: [...parts, ...ids.map((id) => ({ type: 'tool_call', id, name: 'look', input: { z: 1, a: 2 } }))],
    prefix,
  }));

export const message = fc.oneof(
  content.map((content) => ({ role: 'user', content })),
  assistant,
  {
    weight: 2,
    arbitrary: fc.tuple(id, content).map(([callId, content]) => ({ role: 'tool', callId, content, isError: false })),
  },
);

export const history = fc.array(message, { maxLength: 30, size: 'max' });
