import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseMarkdown } from '../../../libs/channels/markdown/parse.js';
import { plainText } from '../../../libs/channels/markdown/plain.js';
import { paginate } from '../../../libs/channels/paginate.js';
import { FITS, PLATFORMS, shownPages } from './shown.js';

const RUNS = { seed: 4, numRuns: 10 };
const URL = 'https://example.com/a_b,c?d=1';
const CHARACTERS = ['👩‍👩‍👧', '🇯🇵', 'é'.normalize('NFD'), '𠮷'];
const PAGE_LENGTH = { slack: 12_000, discord: 2000, telegram: 4096 };
const CODE = 'ж';

const repeated = (piece, max) =>
  fc.tuple(piece, fc.noBias(fc.integer({ min: 1, max }))).map(([text, n]) => text.repeat(n));
const several = (piece, maxLength) => fc.array(piece, { minLength: 1, maxLength });

// Each § becomes a numbered Greek word, so that order and loss can be told apart from list numbers and padding.
const inline = fc.oneof(
  fc.constantFrom('§ ', '**§** ', '*§ §* ', '~~§~~ ', '`§` ', `[§](${URL}) `, `${URL} `, '§ <&> @name ', '§。'),
  repeated(fc.constantFrom(...CHARACTERS), 5).map((text) => `${text} `),
);
const line = (max) =>
  repeated(
    several(inline, 4).map((pieces) => pieces.join('')),
    max,
  );
const block = fc.oneof(
  line(60),
  line(2).map((text) => `## ${text}`),
  repeated(fc.constantFrom(...CHARACTERS), 1200),
  repeated(
    line(2).map((text) => `1. ${text}\n   - §\n`),
    25,
  ),
  repeated(
    line(2).map((text) => `> ${text}\n`),
    25,
  ),
  repeated(fc.constantFrom(`${CODE} = §;\n`, `${CODE}§`, `  ${CODE} **§**\n\n`), 600).map(
    (text) => `~~~js\n${text}\n~~~`,
  ),
  repeated(fc.constant('| § | 日本 § |\n'), 150).map((rows) => `| a | b |\n|---|---|\n${rows}`),
);
const greek = (number) => [...String(number)].map((digit) => 'αβγδεζηθικ'[digit]).join('');
/** At least as long as a page. */
const answer = (pageLength) =>
  several(block, 8).map((blocks) => {
    const text = `${blocks.join('\n\n')}\n\n`;
    let words = 0;
    return text.repeat(Math.ceil(pageLength / text.length)).replaceAll('§', () => greek(words++));
  });

const MARKS = [...'*_~`[]()<>#|\\-!:@/ \n\t\0\r\u200b\ud83d', '```', '\n\n', '\n- ', '\n> ', '\n1. ', '\n|-|\n', URL];
const soup = repeated(
  several(fc.constantFrom(...MARKS, 'α', 'β', '😀'), 12).map((marks) => marks.join('')),
  400,
);

const letters = (text) => text.replace(/[^α-κ]/g, '');
const count = (text, piece) => text.split(piece).length - 1;

describe.each(PLATFORMS)('pages for %s', (platform) => {
  test('fit, drop nothing, and break no fence, link or character', () => {
    let splits = 0;
    const holds = (markdown) => {
      const pages = shownPages(platform, markdown);
      splits += pages.length - 1;
      const text = pages.map((page) => page.text).join('\n');
      expect(pages.filter((page) => !page.fits || !page.text.trim() || !page.text.isWellFormed())).toEqual([]);
      expect(letters(text)).toBe(letters(markdown));
      expect(pages.flatMap(({ links }) => links)).toEqual(Array(count(markdown, URL)).fill(URL));
      expect(count(pages.flatMap(({ code }) => code).join(''), CODE)).toBe(count(markdown, CODE));
      for (const character of CHARACTERS) expect(count(text, character)).toBe(count(markdown, character));
    };
    fc.assert(fc.property(answer(PAGE_LENGTH[platform]), holds), RUNS);
    expect(splits).toBeGreaterThan(10);
  });

  test('of any jumble of marks fit, and keep its letters', () => {
    const holds = (markdown) => {
      const doc = parseMarkdown(markdown);
      const pages = paginate(platform, doc);
      expect(pages.filter((page) => !FITS[platform](page))).toEqual([]);
      // A table's header is repeated, so there may be more.
      expect(letters(pages.map(plainText).join('')).length).toBeGreaterThanOrEqual(letters(markdown).length);
    };
    fc.assert(fc.property(soup, holds), RUNS);
  });

  test('go on with the numbers of a list', () => {
    const items = Array.from({ length: 300 }, (_, index) => `${index + 1}. an item of some length`);
    const pages = paginate(platform, parseMarkdown(items.join('\n')));
    expect(pages.length).toBeGreaterThan(1);
    expect(pages.flatMap((page) => plainText(page).split('\n'))).toEqual(items);
  });

  test('keep a heading with what it heads', () => {
    const pages = paginate(platform, parseMarkdown(`## Title\n\n${'word '.repeat(150)}\n\n`.repeat(20)));
    expect(new Set(pages.map(({ children }) => children[0].type))).toEqual(new Set(['heading']));
  });

  test.each([
    ['link', `[label](https://example.com/${'α'.repeat(13_000)})`],
    ['table row', `| a |\n|---|\n| ${'α'.repeat(13_000)} |`],
    ['character', `α${'\u0301'.repeat(13_000)}`],
  ])('cut a %s only because no message could hold it', (_, markdown) => {
    const pages = shownPages(platform, markdown);
    const kept = (text) => text.replace(/[^α\p{M}]/gu, '');
    expect(pages.filter(({ fits }) => !fits)).toEqual([]);
    expect(kept(pages.map(({ text }) => text).join(''))).toBe(kept(markdown));
  });
});
