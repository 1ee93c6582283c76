import { expect, test } from 'vitest';
import { docx, paragraph, read, run } from './files.js';

const level = (depth, format, text) =>
  `<w:lvl w:ilvl="${depth}"><w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/></w:lvl>`;
const item = (text, list, depth = 0) =>
  paragraph(text, `<w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="${list}"/></w:numPr>`);
const cell = (content, properties = '') => `<w:tc><w:tcPr>${properties}</w:tcPr>${content}</w:tc>`;

test('a heading is known by its style, in any language and through the styles that it is based on', async () => {
  const styles = `<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>
    <w:style w:styleId="Base"><w:pPr><w:outlineLvl w:val="2"/></w:pPr></w:style>
    <w:style w:styleId="Own"><w:basedOn w:val="Base"/></w:style>
    <w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>`;
  const body = ['berschrift2', 'Own', 'Loop'].map((id) => paragraph(id, `<w:pStyle w:val="${id}"/>`)).join('');
  expect(await read(docx(body, { styles }))).toBe('## berschrift2\n\n### Own\n\nLoop');
});

test('list items have the numbers that Word shows', async () => {
  const numbering = `<w:abstractNum w:abstractNumId="0">${level(0, 'decimal', '%1.')}${level(1, 'lowerRoman', '%1.%2)')}</w:abstractNum>
    <w:abstractNum w:abstractNumId="1">${level(0, 'bullet', '•')}</w:abstractNum>
    <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="1"/></w:num>
    <w:num w:numId="3"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>`;
  const body = [
    item('a', 1),
    item('b', 1, 1),
    item('c', 1, 1),
    item('d', 2),
    item('e', 1),
    item('f', 1, 1),
    item('g', 3),
    item('h', 3),
  ];
  expect(await read(docx(body.join(''), { numbering }))).toBe(
    '1. a\n    1.i) b\n    1.ii) c\n- d\n2. e\n    2.i) f\n7. g\n8. h',
  );
});

test('a merged cell keeps the cells after it in their columns', async () => {
  const rows = [
    cell(paragraph('wide'), '<w:gridSpan w:val="2"/>') + cell(paragraph('C')),
    cell(paragraph('a|b')) + cell(paragraph('one') + paragraph('two')) + cell(paragraph('c')),
  ];
  expect(await read(docx(`<w:tbl>${rows.map((row) => `<w:tr>${row}</w:tr>`).join('')}</w:tbl>`))).toBe(
    '| wide |  | C |\n| --- | --- | --- |\n| a\\|b | one<br>two | c |',
  );
});

test('footnotes and comments follow their paragraph, and the header and footer are given once', async () => {
  const references = '<w:r><w:footnoteReference w:id="2"/></w:r><w:r><w:commentReference w:id="0"/></w:r>';
  const file = docx(paragraph(run('Claim') + references) + paragraph('Next'), {
    footnotes: `<w:footnote w:id="2">${paragraph('Source')}</w:footnote>`,
    comments: `<w:comment w:id="0" w:author="Legal">${paragraph('Sure?')}</w:comment>`,
    header: paragraph('Draft'),
    footer: paragraph('Internal'),
  });
  expect((await read(file)).split('\n\n')).toEqual([
    'Page header: Draft',
    'Claim[^2][^comment0]',
    '[^2]: Source',
    '[^comment0]: Comment by Legal: Sure?',
    'Next',
    'Page footer: Internal',
  ]);
});

test('tracked changes are shown as accepted, and the reading says so', async () => {
  const body = paragraph(
    `${run('Pay in ')}<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>${run('60')}</w:ins><w:moveFrom>${run('moved')}</w:moveFrom>`,
  );
  expect(await read(docx(body))).toMatch(/^\[The document has tracked changes.*\]\n\nPay in 60$/);
});

const box = `<w:txbxContent>${paragraph('Boxed')}</w:txbxContent>`;

test.for([
  [`<w:hyperlink r:id="site">${run('Site')}</w:hyperlink>`, '[Site](https://example.org/)'],
  [run('10') + run('6', '<w:vertAlign w:val="superscript"/>'), '10^6'],
  [run('9', '<w:strike/>') + run('5', '<w:strike w:val="0"/>') + run('unseen', '<w:vanish/>'), '~~9~~5'],
  [`<w:r><w:instrText>PAGE</w:instrText></w:r><w:sdt><w:sdtContent>${run('4')}</w:sdtContent></w:sdt>`, '4'],
  [
    '<m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f></m:oMath>',
    '(1)/(2)',
  ],
  [
    `<w:r><mc:AlternateContent><mc:Choice><w:drawing>${box}</w:drawing></mc:Choice><mc:Fallback><w:pict>${box}</w:pict></mc:Fallback></mc:AlternateContent></w:r>`,
    'Boxed',
  ],
  ['<w:r/>', '[The file holds no text.]'],
])('%s reads as %s', async ([content, text]) => {
  expect(await read(docx(paragraph(content)))).toBe(text);
});

test('a long document is read on to its end, even through one very long paragraph', async () => {
  const words = Array.from({ length: 4000 }, (_, at) => `word${at}`);
  const file = docx(
    paragraph(words.slice(0, 3500).join(' ')) +
      words
        .slice(3500)
        .map((word) => paragraph(word))
        .join(''),
  );
  const seen = [];
  for (let from = 1; from; ) {
    const text = await read(file, { from }, 5000);
    expect(text.length).toBeLessThan(5100);
    seen.push(...text.match(/word\d+/g));
    from = Number(/Read on with from: (\d+)/.exec(text)?.[1]);
  }
  expect(seen).toEqual(words);
});
