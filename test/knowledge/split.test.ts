import fc from 'fast-check';
import { expect, test } from 'vitest';
import { htmlArticle } from '../../libs/documents/article.js';
import { PASSAGE_CHARACTERS } from '../../libs/knowledge/split/pack.js';
import { splitDocument } from '../../libs/knowledge/split/split.js';

const split = (text, name = 'a.md') => [...splitDocument(name, [{ text }])];
const numbered = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join('\n');

test('each passage has the headings above it', () => {
  expect(split('Intro\n\n# A #\n## **B** {#b}\none\n### C\ntwo\n\nD\n---\nthree\n## Empty\n')).toEqual([
    { titles: [], text: 'Intro' },
    { titles: ['A', 'B'], text: 'one' },
    { titles: ['A', 'B', 'C'], text: 'two' },
    { titles: ['A', 'D'], text: 'three' },
    { titles: ['A', 'Empty'], text: 'Empty' },
  ]);
});

test('a comment in code is no heading', () => {
  const code = '```sh\n# install\n\nnpm ci\n```';
  expect(split(`# C#\n${code}`)).toEqual([{ titles: ['C#'], text: code }]);
  expect(split('# install\nnpm ci', 'run.SH')).toEqual([{ titles: [], text: '# install\nnpm ci' }]);
});

test.for([
  '---\ntitle: "Leave: all"\nlayout: wide\ntags: [hr, pto]\n---\nText',
  '+++\ntitle = "Leave: all"\ndraft = false\ntags = ["hr", "pto"]\n+++\nText',
])('front matter gives a title and tags, and its settings are dropped', (text) => {
  expect(split(text)).toEqual([{ titles: ['Leave: all'], text: 'tags: hr, pto\n\nText' }]);
});

test('a table or code that fits stays whole, and one that does not repeats its head', () => {
  const table = (rows) => `| Plan | Price |\n|---|---|\n${numbered(rows, (at) => `| plan ${at} | ${at} euros |`)}`;
  const code = (lines) => `\`\`\`js\n${numbered(lines, (at) => `call(${at});`)}\n\`\`\``;
  const prose = 'Some words. '.repeat(150).trim();
  for (const whole of [table(60), code(150)])
    expect(split(`${prose}\n${whole}`).map(({ text }) => text)).toEqual([prose, whole]);
  for (const [text, name, shape] of [
    [table(300), 'a.md', /^\| Plan \| Price \|\n\|---\|---\|\n\| plan.*\|$/s],
    [code(600), 'a.md', /^```js\ncall.*;\n```$/s],
    [`plan,price\n${numbered(600, (at) => `p${at},${at}`)}`, 'a.csv', /^plan,price\np\d/],
  ]) {
    expect(split(text, name).length).toBeGreaterThan(2);
    for (const piece of split(text, name)) expect(piece.text).toMatch(shape);
  }
});

test('no word is lost, and no passage is too long', () => {
  const part = fc.constantFrom(
    '\n',
    '\n\n',
    '\n# ',
    '\n### ',
    '\n```\n',
    ' | ',
    '\n|-|-|\n',
    '\n===\n',
    '😀'.repeat(1200),
    ' x'.repeat(700),
  );
  fc.assert(
    fc.property(fc.array(part, { maxLength: 30 }), (parts) => {
      const pieces = split(
        parts
          .map((each, at) => `${each}${each.includes('#') ? '' : ' '}w${at}w${each.includes('#') ? '\n' : ' '}`)
          .join(''),
      );
      const all = pieces.flatMap(({ titles, text }) => [...titles, text]).join(' ');
      for (const at of parts.keys()) expect(all).toContain(`w${at}w`);
      for (const { text } of pieces)
        expect([text.length <= PASSAGE_CHARACTERS, text.isWellFormed()]).toEqual([true, true]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a page keeps its headings, tables and code, and loses what its site puts around it', () => {
  const content = `<h1>Leave<a class="headerlink">¶</a></h1><p>See <a href="https://x.example">HR</a>.</p><h2>Days</h2>
    <table><tr><th>Kind</th><th>Days</th></tr><tr><td><p>Sick</p></td><td>10</td></tr></table><pre># ask\n  hr</pre>`;
  const page = (body) =>
    `<html><head><title>Leave | Wiki</title></head><body><header>Acme</header><nav>Home</nav>${body}<footer>Legal</footer>`;
  for (const body of [content, `<div>Cookies</div><main>${content}</main>`]) {
    expect(split(htmlArticle(page(body)))).toEqual([
      { titles: ['Leave'], text: 'See HR.' },
      { titles: ['Leave', 'Days'], text: '| Kind | Days |\n| --- | --- |\n| Sick | 10 |\n\n````\n# ask\n  hr\n````' },
    ]);
  }
});
