import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { systemPrompt } from '../../../libs/agent/prompt.js';
import * as discord from '../../../libs/channels/discord/render.js';
import { layout } from '../../../libs/channels/markdown/layout.js';
import { maskLiterals } from '../../../libs/channels/markdown/literals.js';
import { parseMarkdown } from '../../../libs/channels/markdown/parse.js';
import { withinCpuTime } from '../../../libs/core/interrupt.js';
import { PLATFORMS, shownPages } from './shown.js';

const tex = String.raw;
const URL = 'https://example.com/a';

const LITERALS = [
  tex`$\rightarrow$ costs $5 to $10`,
  tex`$a_1 * b_2 * c^*$ and $\{x \mid x_* > 0\}$`,
  tex`$ a*b \, _c_ $`,
  tex`\(x_{i}*y_{j}*z\) and \[ [a](b) \]`,
  tex`C:\Users\_old\.ssh\*.pub`,
  tex`C:\Program Files (x86)\_app\*\bin\#1`,
  tex`\\server\share\$admin and %APPDATA%\.config`,
  tex`HKLM\Software\<name>\-x`,
  tex`\d+\.\d+ and ¯\_(ツ)_/¯`,
  'x*y + z*w, (a+b)*(c+d)*e and x**2 + y**2',
  'src/**/*.ts and lib/**/*.js match a.*b.*c',
  'COUNT(*) over COUNT(*), or "*" and "*"',
  'handlers[name](event) and vector<std::string>',
  'write &lt; for <, &nbsp; or &#0; and <b>x</b>',
  '__init__.py',
];
const LITERAL_BLOCKS = [
  '$$\nE\n=\nmc^2\n$$',
  '$$a\n- b\n+ c\n> d\n---\n# e\n1. f$$',
  '$$\na\n\n===\n\n* b *\n$$',
  'so $$\na\n===\nb\n$$ holds',
  '\\[\na \\\\[2pt]\nb \\, c \\\\\n=\nd\n\\]',
  '\\begin{align*}\na &= b \\\\\n- c &= \\{d\\}\n\\end{align*}',
  'a\n=\nb',
  '- 3\n+ 4',
  '>5 is many',
  'C:\\temp\\\nis the folder',
  'a \ufdd0 *b*',
];

const several = (piece, maxLength) => fc.array(piece, { minLength: 1, maxLength });
const symbols = (text) => text.replace(/\s/g, '');

// Each piece is a pair: its Markdown, and what a reader must see of it, in order.
const typed = (text) => [text, text];
const term = fc.constantFrom(
  ...tex`x y_1 _{i} ^* * ** _ \\ \, \; \! \{ \} \| \_ \$ & = - + < > ~~ # [a](b) &lt; |x|`.split(' '),
);
const terms = (gap) => several(fc.tuple(term, gap), 8).map((parts) => `a${parts.flat().join('')}z`);
const inlineFormula = fc
  .tuple(fc.constantFrom(['$', '$'], ['$$', '$$'], ['\\(', '\\)']), terms(fc.constantFrom(' ', 'k')))
  .map(([[open, close], body]) => typed(open + body + close));
const displayFormula = fc
  .tuple(fc.constantFrom(['$$', '$$'], ['\\[', '\\]']), fc.constantFrom('', '\n'), terms(fc.constantFrom(' ', '\n')))
  .map(([[open, close], gap, body]) => typed(open + gap + body + gap + close));
const inline = fc.oneof(
  inlineFormula,
  fc.constantFrom(...LITERALS.map(typed)),
  fc.constantFrom(['**bold**', 'bold'], ['`$a_1$`', '$a_1$'], [tex`\*plain\*`, '*plain*']),
);
const line = several(inline, 4).map((pieces) =>
  [0, 1].map((side) => pieces.map((piece) => piece[side]).join(' then ')),
);
const block = fc.oneof(
  line,
  displayFormula,
  line.map(([source, seen]) => [`## ${source}`, seen]),
  fc.oneof(line, displayFormula).map(([source, seen]) => [source.replace(/^/gm, '> '), seen]),
  fc.oneof(line, displayFormula).map(([source, seen]) => [`- see ${source.replaceAll('\n', '\n  ')}`, `see ${seen}`]),
  inlineFormula.map(([source, seen]) => [`| h |\n|---|\n| a | ${source} |`, seen]),
  fc.constantFrom(
    [`[label](${URL} "a title")`, '(a title)'],
    [`![what it shows](${URL})`, 'what it shows'],
    ['a[^n]\n\n[^n]: the $x_1 * y_1 *z$ note', 'the $x_1 * y_1 *z$ note'],
  ),
);

describe.each(PLATFORMS)('%s shows', (platform) => {
  const shown = (markdown) =>
    shownPages(platform, markdown)
      .map(({ text }) => text)
      .join('\n');

  test('every symbol of an answer that is not markup, in order', () => {
    const holds = (blocks) => {
      let rest = symbols(shown(blocks.map(([source]) => source).join('\n\n')));
      for (const [, seen] of blocks) {
        expect(rest).toContain(symbols(seen));
        rest = rest.slice(rest.indexOf(symbols(seen)) + symbols(seen).length);
      }
    };
    fc.assert(fc.property(several(block, 4), holds), { seed: 7, numRuns: 150 });
  });

  test.each([...LITERALS, ...LITERAL_BLOCKS])('%j as typed', (text) => {
    expect(shown(text)).toBe(text);
  });

  test('a display formula as code, between the lines around it', () => {
    const [page] = shownPages(platform, 'So:\n$$\na \\\\ b\n=\nc\\,d\n$$\nas **claimed**.');
    expect(page).toMatchObject({ code: ['$$\na \\\\ b\n=\nc\\,d\n$$'], bold: ['claimed'] });
  });

  test('the styles around prices, formulas and paths', () => {
    const [{ bold }] = shownPages(platform, tex`**$5** or **$10**, then **$x$** in **C:\a\b** and **c**/**d**`);
    expect(bold).toEqual(['$5', '$10', '$x$', tex`C:\a\b`, 'c', 'd']);
  });

  test('the cells of a table with dollar signs, formulas and struck text', () => {
    const [{ code }] = shownPages(platform, '| A ($) | B ($) |\n|---|---|\n|$5|$10|\n| $|x|$ | ~~7~~ |');
    expect(code).toEqual(['A ($) | B ($)\n------+------\n$5    | $10\n$|x|$ | ~~7~~']);
  });

  test.each(['- **a** ($$)\n- **b** ($$)', '- **a**: $$\n- **b**: $$', '**a** is $$, and **b** is $$$'])(
    'the markup between the price ranges in %j',
    (markdown) => {
      expect(shownPages(platform, markdown)).toMatchObject([{ bold: ['a', 'b'] }]);
    },
  );

  test('the address of a badge in a styled link', () => {
    expect(shownPages(platform, `[**![a](${URL}1)**](${URL}2)`)).toMatchObject([{ links: [`${URL}1`, `${URL}2`] }]);
  });

  test('the only word of an empty code block', () => {
    expect(shown('Run:\n\n```reboot\n```')).toContain('reboot');
  });

  test("each list item's own number", () => {
    const numbers = (written) => {
      const text = shown(written.map((number) => `${number}. item`).join('\n'));
      expect(text.match(/\d+/g).map(Number)).toEqual(written);
    };
    numbers([1, 2, 2, 4]);
    fc.assert(fc.property(several(fc.nat(2030), 6), numbers), { seed: 7, numRuns: 30 });
  });
});

describe('Discord', () => {
  const rendered = (markdown) => discord.render(layout(parseMarkdown(markdown)));

  test.each([
    ['my_file.py', `[my_file.py](<${URL}>)`],
    ['#12 | ~5', `[#12 | ~5](<${URL}>)`],
    ['2 * 3', tex`2 \* 3 (<${URL}>)`],
    ['__init__.py', tex`\_\_init\_\_.py (<${URL}>)`],
    [tex`C:\a`, tex`C:\\a (<${URL}>)`],
  ])('gets no escape in the label %j', (label, content) => {
    expect(rendered(`[${label}](${URL})`)).toBe(content);
  });

  test('is left to count only a list that counts up by one', () => {
    expect(rendered('3. a\n   1. b\n4. c\n   1. d')).toBe('3. a\n   1. b\n4. c\n   1. d');
    expect(rendered('3. a\n7. b')).toBe('3\\. a\n7\\. b');
  });
});

test('the model is asked to write no LaTeX', () => {
  expect(systemPrompt('', false)).toContain('no LaTeX');
});

test.each([
  '$',
  '$a ',
  '$ _',
  '$$a',
  '\\(',
  '\\[',
  '\\\\[',
  '\\begin{align}',
  '\\a b',
  'a[',
  '*',
  '_a',
  ' ',
  '> ',
  '- a\n',
])('the search for literals gets through 100,000 characters of %j', (piece) => {
  const text = `$$ \\a${piece.repeat(100_000 / piece.length)}`;
  // A quadratic search would take a minute, where a linear one takes milliseconds.
  expect(withinCpuTime(20_000, () => maskLiterals(text))).toHaveLength(text.length);
});
