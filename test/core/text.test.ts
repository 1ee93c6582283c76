import fc from 'fast-check';
import { expect, test } from 'vitest';
import { normalized } from '../../libs/core/text.js';

const form = fc.constantFrom('NFC', 'NFKC', 'NFKD');

test('ordinary text is normalized as ever', () =>
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme' }), form, (text, to) => normalized(text, to) === text.normalize(to)),
    { seed: 31 },
  ));

test('no run of marks that has to be sorted is long', () =>
  fc.assert(
    fc.property(fc.array(fc.constantFrom('\u0301', '\u0316', '\uff9e'), { minLength: 100 }), form, (marks, to) => {
      const runs = normalized(marks.join(''), to).split('\u034f');
      expect(Math.max(...runs.map(({ length }) => length))).toBe(30);
    }),
    { seed: 31 },
  ));
