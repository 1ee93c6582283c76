import fc from 'fast-check';
import { expect, test } from 'vitest';
import { read, relationships, textCell, worksheet, xlsx } from './files.js';

const oneCell = async (cell, options = {}) =>
  /^\| 1 \| (.*) \|$/m.exec(await read(xlsx({ S: worksheet(`<row>${cell}</row>`) }, options)))?.[1];
const numbered = (count, label = 'row') =>
  worksheet(Array.from({ length: count }, (_, at) => `<row>${textCell(`${label}-${at + 1}`)}</row>`).join(''));

test.for([
  [14, 45351, '2024-02-29'],
  [14, 59, '1900-02-28'],
  [22, 45292.5451388889, '2024-01-01 13:05:00'],
  [31, 45351, '2024-02-29'],
  ['[$-407]d\\. mmmm yyyy;@', 45351, '2024-02-29'],
  ['yyyy"年"m"月"', 45351.5, '2024-02-29 12:00:00'],
  [20, 0.395833333333333, '09:30:00'],
  ['[h]:mm', 1.52083333333333, '36:30:00'],
  [9, 0.256, '25.6%'],
  ['0.0%;[Red]-0.0%', -0.07, '-7%'],
  ['0"%"', 7, '7'],
  ['0.0 "days"', 45351, '45351'],
  ['00000', 123, '00123'],
  ['#,##0.00\\ [$€-407]', 1234.567, '1234.567 €'],
  ['"$"#,##0', 5, '5 $'],
  [44, 5, '5'],
  [0, 0.30000000000000004, '0.3'],
  [0, 4111111111111111, '4111111111111111'],
  ['"unclosed', 3, '3'],
])('the format %s shows %s as %s', async ([format, value, shown]) => {
  expect(await oneCell(`<c s="1"><v>${value}</v></c>`, { formats: [0, format] })).toBe(shown);
});

test('the 1904 date system moves dates, and not durations', async () => {
  const options = { formats: [14, 46], properties: 'date1904="true"' };
  expect(await oneCell('<c><v>43889</v></c><c s="1"><v>1.5</v></c>', options)).toBe('2024-02-29 | 36:00:00');
});

test.for([
  ['<c><f>1+1</f><v>2</v></c>', '2'],
  ['<c t="str"><f>A2</f><v>007</v></c>', '007'],
  ['<c><f>SUM(B1:B9)</f><v/></c>', '=SUM(B1:B9) (formula with no saved value)'],
  ['<c t="e"><f>1/0</f><v>#DIV/0!</v></c>', '#DIV/0!'],
  ['<c t="b"><v>0</v></c>', 'FALSE'],
  ['<c t="d"><v>2024-02-29T00:00:00Z</v></c>', '2024-02-29'],
  [textCell('a|b_x000D_\n&lt;c&gt;'), 'a\\|b<br><c>'],
  ['<c t="s"><v>1</v></c>', '東京都'],
])('%s is %s', async ([cell, shown]) => {
  const strings = ['<t>unused</t>', '<r><t>東京</t></r><r><t>都</t></r><rPh><t>トウキョウ</t></rPh>'];
  expect(await oneCell(cell, { strings })).toBe(shown);
});

test('a strict workbook with prefixes, in UTF-16, reads like any other', async () => {
  const sheet =
    '\ufeff<x:worksheet><x:sheetData><x:row r="2"><x:c r="B2"><x:v>7</x:v></x:c></x:row></x:sheetData></x:worksheet>';
  const text = await read(
    xlsx(
      { S: Buffer.from(sheet, 'utf16le') },
      { namespace: 'http://purl.oclc.org/ooxml/officeDocument/relationships' },
    ),
  );
  expect(text).toContain('2 rows, 2 columns\n\n| Row | B |\n| --- | --- |\n| 2 | 7 |');
});

test('sparse cells keep their places, and cells that only have a style do not count', async () => {
  const rows =
    '<row r="1"><c r="A1"><v>1</v></c></row><row r="900000"><c r="XFC900000"><v>2</v></c><c r="XFD900000" s="0"/></row><row r="900001"><c s="0"/></row>';
  expect(await read(xlsx({ S: worksheet(rows) }))).toContain(
    '900000 rows, 16383 columns\n\n| Row | A | XFC |\n| --- | --- | --- |\n| 1 | 1 |  |\n| 900000 |  | 2 |',
  );
});

test('merged cells, links and comments are shown under their rows', async () => {
  const after =
    '<mergeCells><mergeCell ref="A1:C1"/></mergeCells><hyperlinks><hyperlink ref="A1" r:id="site"/></hyperlinks>';
  const parts = {
    'xl/worksheets/_rels/sheet1.xml.rels': relationships({
      site: ['hyperlink', 'https://example.org/'],
      notes: ['comments', '../comments1.xml'],
    }),
    'xl/comments1.xml':
      '<comments><authors><author>Audit</author></authors><commentList><comment ref="D4" authorId="0"><text><t>Missing</t></text></comment></commentList></comments>',
  };
  expect(await read(xlsx({ S: worksheet(`<row>${textCell('Title')}</row>`, after) }, { parts }))).toContain(
    'Merged cells: A1:C1\n\n- A1 links to https://example.org/\n- D4: Comment by Audit: Missing',
  );
});

test('the first reading lists every sheet, and a long sheet does not crowd out the others', async () => {
  const file = xlsx({ Long: numbered(5000), Rates: numbered(2, 'rate'), Empty: worksheet('') }, { hidden: ['Rates'] });
  const text = await read(file, {}, 4000);
  expect(text).toContain('- "Long": 5000 rows, 1 column\n- "Rates" (hidden): 2 rows, 1 column\n- "Empty": no values');
  expect(text).toContain('| 2 | rate-2 |');
  expect(text).toMatch(/\[Left: rows (\d+) to 5000 of "Long" \(read on with sheet: "Long", from: \1\)\.\]$/);
  expect(text.length).toBeGreaterThan(3500);
  expect(text.length).toBeLessThan(4200);
});

test('hundreds of sheets stay within the room, and the rest are counted', async () => {
  const text = await read(xlsx(Object.fromEntries(Array.from({ length: 200 }, (_, at) => [`S${at}`, numbered(100)]))));
  expect(text.length).toBeLessThan(21_000);
  expect(text).toMatch(/\d+ more sheets \(read on with sheet: "S\d+"\)\.\]$/);
});

test('a range repeats the first row, and finds its sheet in any case', async () => {
  const text = await read(xlsx({ One: numbered(1), Two: numbered(50) }), { sheet: 'two', from: 20, to: 21 });
  expect(text).toContain('| 1 | row-1 |\n| 20 | row-20 |\n| 21 | row-21 |\n\n[Left: rows 22 to 50 of "Two"');
});

test('a range that selects nothing says what there is', async () => {
  const file = xlsx({ One: numbered(3), Two: numbered(1) });
  await expect(read(file, { sheet: 'Three' })).rejects.toThrow('no sheet named "Three". It has "One", "Two".');
  await expect(read(file, { from: 4 })).rejects.toThrow('There is no row 4: the last is row 3.');
  await expect(read(file, { from: 3, to: 2 })).rejects.toThrow('The range is empty');
});

test('rows and characters that lie across the chunks of a large part are whole', async () => {
  const text = await read(xlsx({ S: numbered(12_000, '行😀') }), {}, 1_000_000);
  expect(text.match(/行😀-\d+/g)).toEqual(Array.from({ length: 12_000 }, (_, at) => `行😀-${at + 1}`));
});

test('reading on as told gives every row once, in order', async () => {
  const rowShapes = fc.array(fc.record({ gap: fc.integer({ min: 1, max: 5 }), length: fc.nat(90) }), {
    minLength: 1,
    maxLength: 80,
    size: 'max',
  });
  const property = fc.asyncProperty(rowShapes, fc.integer({ min: 500, max: 3000 }), async (shapes, room) => {
    const numbers = [];
    for (const { gap } of shapes) numbers.push((numbers.at(-1) ?? 0) + gap);
    const rows = numbers.map((row, at) => `<row r="${row}"><c t="s"><v>${at}</v></c></row>`);
    const strings = shapes.map(({ length }, at) => `<t>id${at}${'x'.repeat(length)}</t>`);
    const file = xlsx({ S: worksheet(rows.join('')) }, { strings });
    const seen = [];
    for (let from = 1; from; ) {
      const text = await read(file, { from }, room);
      expect(text.length).toBeLessThan(room + 200);
      for (const [, row, id] of text.matchAll(/^\| (\d+) \| id(\d+)/gm))
        if (Number(row) >= from) seen.push([Number(row), Number(id)]);
      from = Number(/from: (\d+)/.exec(text)?.[1]);
    }
    expect(seen).toEqual(numbers.map((row, at) => [row, at]));
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});
