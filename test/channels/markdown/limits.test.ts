import { describe, expect, test, vi } from 'vitest';
import { unformatted } from '../../../libs/channels/markdown/blocks.js';
import { plainDoc } from '../../../libs/channels/markdown/build.js';
import { parseMarkdown } from '../../../libs/channels/markdown/parse.js';
import { plainText } from '../../../libs/channels/markdown/plain.js';
import { paginate } from '../../../libs/channels/paginate.js';
import { FITS, PLATFORMS } from './shown.js';

vi.mock('../../../libs/channels/markdown/blocks.js', { spy: true });

const steps = (count, write) => Array.from({ length: count }, (_, depth) => write(depth)).join('\n');

describe.each([
  ['over 500,000 characters', '**word** '.repeat(56_000)],
  ['quotes 20,000 deep', `${'>'.repeat(20_000)} a`],
  ['lists 10,000 deep on one line', `${'- '.repeat(10_000)}a`],
  ['lists 60 deep by indentation', steps(60, (depth) => `${'  '.repeat(depth)}- a`)],
  ['styles 200 deep', `${'*a _a '.repeat(100)}b${' a_ a*'.repeat(100)}`],
  ['20,000 open brackets', '['.repeat(20_000)],
  ['10,000 unpaired asterisks', '*a '.repeat(10_000)],
  ['references that multiply', `${'[a]\n\n'.repeat(100)}[a]: https://example.com/${'b'.repeat(9000)}`],
])('text with %s', (_, text) => {
  test('is one plain paragraph, whose pages fit and hold all of it', () => {
    const doc = parseMarkdown(text);
    expect(doc).toEqual(plainDoc(text));
    for (const platform of PLATFORMS) {
      const pages = paginate(platform, doc);
      expect(pages.every(FITS[platform])).toBe(true);
      expect(pages.map(plainText).join('').replace(/\s/g, '') === text.replace(/\s/g, '')).toBe(true);
    }
  });
});

test('lists 40 deep are still lists', () => {
  const doc = parseMarkdown(steps(40, (depth) => `${'  '.repeat(depth)}- a`));
  expect(plainText(doc).match(/• a/g)).toHaveLength(40);
});

test.each([
  ['paragraphs', (count) => 'Some **bold** words, and then a good many plain ones.\n\n'.repeat(count)],
  ['a list', (count) => '- an item that goes on for quite a few words\n'.repeat(count)],
  ['a table', (count) => `| a | b |\n|---|---|\n${'| a cell with several words in it | 日本語 |\n'.repeat(count)}`],
  ['code', (count) => `~~~\n${'const answer = await ask(question, options);\n'.repeat(count)}~~~`],
  ['one word', (count) => 'x'.repeat(50 * count)],
])('the text laid out to split %s grows in step with its length', (_, write) => {
  const laidOut = (count) => {
    const doc = parseMarkdown(write(count));
    vi.mocked(unformatted).mockClear();
    paginate('discord', doc);
    return vi.mocked(unformatted).mock.results.reduce((sum, { value }) => sum + value.length, 0);
  };
  expect(laidOut(800) / laidOut(200)).toBeLessThan(6);
});
