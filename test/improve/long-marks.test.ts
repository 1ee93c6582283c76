import { expect, onTestFinished, test, vi } from 'vitest';
import { addressesIn, copiesWords } from '../../libs/improve/search/copying.js';
import { holds } from '../../libs/improve/transcript.js';

const text = `a${'\u0301'.repeat(500)}${'\u0316'.repeat(500)} Ask ada@example.com about the refund.`;

// Sorting a run of combining marks takes quadratic time.
test.each([
  ['copied words', () => copiesWords('Ask ada@example.com about the refund.', [text], '')],
  ['addresses', () => addressesIn(text).includes('ada@example.com')],
  ['a phrase', () => holds({ kind: 'answer', by: 'agent', text }, 'the REFUND')],
])('the search for %s works past a long run of marks, and never sorts it whole', (_, finds) => {
  const normalize = vi.spyOn(String.prototype, 'normalize');
  onTestFinished(() => normalize.mockRestore());
  expect(finds()).toBe(true);
  expect(normalize.mock.contexts.filter((given) => /[\u0301\u0316]{31}/u.test(given))).toEqual([]);
});
