import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeYielding } from '../../../libs/core/yielding.js';
import { linesInBatches, linesOf, readLines } from '../../../libs/documents/text.js';
import { replaceOnce } from '../../../libs/tools/files/edit.js';

// A large file is worked through in pieces. These texts put line ends and long characters across the seams.
const mixed = fc.string({ unit: fc.constantFrom('\r', '\n', '\r\n', '語', '😀', 'b'), maxLength: 8 });
const upToSeam = (size) => fc.integer({ min: size - 12, max: size }).map((length) => 'a'.repeat(length));

test('batches hold the lines of the whole, and decoding in pieces gives its text', () =>
  fc.assert(
    fc.asyncProperty(fc.oneof(upToSeam(2 ** 16), upToSeam(2 ** 18)), mixed, async (start, rest) => {
      const text = start + rest;
      const lines = [];
      for await (const batch of linesInBatches(text)) lines.push(...batch);
      expect(lines).toEqual(linesOf(text));
      expect((await decodeYielding(Buffer.from(text))) === text).toBe(true);
    }),
    { seed: 17 },
  ));

test('an edit changes only its place, wherever that lies', () =>
  fc.assert(
    fc.asyncProperty(upToSeam(2 ** 16), mixed, mixed, mixed, async (start, before, inside, after) => {
      const data = Buffer.from(`\r\n${start}${before}<${inside}>${after}`);
      const edited = await replaceOnce(data, `<${inside.replace(/\r\n?/g, '\n')}>`, 'x\ny');
      expect(edited.toString().replace(start, '')).toBe(`\r\n${before}x\r\ny${after}`);
    }),
    { seed: 17, numRuns: 300 },
  ));

test('the event loop turns while a long text is read', async () => {
  let hasTurned = false;
  setImmediate(() => (hasTurned = true));
  const reading = await readLines('line\n'.repeat(100_000), { range: { from: 99_999 }, maxCharacters: 100 });
  expect(reading).toBe('line\nline\n[Lines 99999 to 100000 of 100000.]');
  expect(hasTurned).toBe(true);
});
