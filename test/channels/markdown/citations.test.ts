import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as discord from '../../../libs/channels/discord/render.js';
import { disarmMarks, marksIn, withoutMarks, withSources } from '../../../libs/channels/markdown/citations.js';
import { layout } from '../../../libs/channels/markdown/layout.js';
import { parseMarkdown } from '../../../libs/channels/markdown/parse.js';
import { plainText } from '../../../libs/channels/markdown/plain.js';
import { PLATFORMS, shownPages } from './shown.js';

const WIKI = 'https://wiki.example.org/leave.md';
const ELSEWHERE = 'https://elsewhere.example.org/x';
const source = (number, more) => ({ number, key: `k${number}`, source: 'handbook', titles: [], ...more });
const SOURCES = [
  source(1, { document: 'leave.md', titles: ['Leave', 'Parents'], url: WIKI }),
  source(2, { document: 'leave.md', titles: ['Leave', 'Parents'], url: WIKI }),
  source(3, { document: 'pay.pdf', place: 'page 3' }),
  source(4, { document: 'a1', titles: ['Is there\na bus?'], verified: { by: 'the desk', on: '2030-01-31' } }),
];
const cited = (markdown, sources = SOURCES) => withSources(parseMarkdown(markdown), sources);

test.for([
  ['Yes [S2], and no [S1]. Again [S2].', [2, 1]],
  ['[S1, S2] [S3; 4] [S5][S6]', [1, 2, 3, 4, 5, 6]],
  ['[S1-S3] [S7–8]', [1, 2, 3, 7, 8]],
  ['[S1-S900] [S5-S2]', [1, 900, 5, 2]],
  ['はい【S1、S2】 [^S3] [ S4 ]', [1, 2, 3, 4]],
  ['**bold [S1]**\n\n> - deep [S2]\n\n| a |\n|---|\n| b [S3] |', [1, 2, 3]],
  [`[S1](${ELSEWHERE}) [[S2]](${ELSEWHERE}) ![S3](${ELSEWHERE})`, [1, 2, 3]],
  [`[the policy [S7]](${ELSEWHERE})`, [7]],
  [`Yes [S1].\n\n[S1]: ${ELSEWHERE}`, [1]],
  ['Yes[^S1].\n\n[^S1]: the handbook', [1]],
  ['`list[S1]`\n\n```\n[S2]\n```', []],
  ['pip install fsspec[s3], S1, [1], [Section 2]', []],
])('the marks in %j', ([markdown, marks]) => {
  expect(marksIn(parseMarkdown(markdown))).toEqual(marks);
});

test('footnotes count from 1, and passages at one place share one', () => {
  const [page] = shownPages('telegram', cited('Paid [S3]. Long [S1][S2], yes [S2, S3]. A bus [S4]. Typed [S9].'));
  expect(page.text).toBe(
    [
      'Paid [1]. Long [2], yes [2][1]. A bus [3]. Typed [S9].\n',
      'Sources',
      '[1] pay.pdf, page 3',
      '[2] leave.md: Leave › Parents',
      '[3] Answer verified by the desk on 2030-01-31: Is there a bus?',
    ].join('\n'),
  );
  expect(plainText(cited('No marks.'))).toBe('No marks.');
});

test('on Discord a footnote is a masked link, so that no address interrupts the text', () => {
  expect(discord.render(layout(cited('Long [S1].'))).split('\n')[0]).toBe(`Long \\[[1](<${WIKI}>)].`);
});

test.for(PLATFORMS)('%s: a citation leads only to its source', (platform) => {
  const forms = [`[S1](${ELSEWHERE})`, `[the policy [S1]](${ELSEWHERE})`, `[S1]\n\n[S1]: ${ELSEWHERE}`];
  for (const form of forms) expect(shownPages(platform, cited(`Long ${form}`))[0].links).toEqual([WIKI, WIKI]);
});

test.for(PLATFORMS)("%s: a file's name and its titles stay text", (platform) => {
  const titles = ['**loud** `code`', '<!channel> <@123>\n# [S2]', '[here](javascript:x)'];
  const [page] = shownPages(platform, cited('Yes [S1].', [source(1, { document: '_a_*b*.md', titles })]));
  expect(page.text).toContain('_a_*b*.md: **loud** `code` › <!channel> <@123> # [S2] › [here](javascript:x)');
  expect(page).toMatchObject({ bold: ['Sources'], links: [], code: [] });
});

test.for(PLATFORMS)('%s: thirty sources with long names fit its messages', (platform) => {
  const titles = ['A long title '.repeat(15)];
  const sources = Array.from({ length: 30 }, (_, n) => source(n, { document: `${n}.md`, titles, url: `${WIKI}?${n}` }));
  const pages = shownPages(platform, cited('All of them [S0-S29].', sources));
  expect(pages.every(({ fits }) => fits)).toBe(true);
  expect(new Set(pages.flatMap(({ links }) => links)).size).toBe(30);
});

test.for([
  ['Long [S1]. Paid [S2, S3].', 'Long. Paid.'],
  [`Long [S1](${ELSEWHERE}).`, 'Long.'],
  ['Use `rows[S1]` [S1].\n```\nx [S2]\n```', 'Use `rows[S1]`.\n```\nx [S2]\n```'],
  ['Typed [S9].', 'Typed [S9].'],
])('without its marks, %j', ([markdown, kept]) => {
  expect(withoutMarks(markdown, SOURCES)).toBe(kept);
});

const PIECES = ['[', ']', '【', '】', 'S1', 'S3', 'S9', '^', ', ', '-', ' ', '\n', '`', '*', 'word', `(${ELSEWHERE})`];
const typed = fc.array(fc.constantFrom('[S1]', '[S3]', ...PIECES), { maxLength: 14 }).map((each) => each.join(''));

test('no document keeps a mark, and its other text is unchanged', () => {
  const property = fc.property(typed, (document) => {
    const shown = disarmMarks(document);
    expect(shown).not.toMatch(/\[S\d+\]/);
    expect(shown.replace(/[[\]【】()\s]/g, '')).toBe(document.replace(/[[\]【】()\s]/g, ''));
  });
  fc.assert(property, { seed: 16, numRuns: 100 });
  expect(disarmMarks('pip install fsspec[s3]')).toBe('pip install fsspec[s3]');
});

test('an answer whose marks are all known shows none of them, and lists sources only if it has marks', () => {
  const property = fc.property(typed, (markdown) => {
    const marks = marksIn(parseMarkdown(markdown));
    const doc = cited(
      markdown,
      marks.map((number) => source(number, { document: `${number}.md` })),
    );
    expect(marksIn(doc)).toEqual([]);
    expect(plainText(doc).match(/\d+\.md/g) ?? []).toEqual(marks.map((number) => `${number}.md`));
  });
  fc.assert(property, { seed: 16, numRuns: 100 });
});
