import { expect, test } from 'vitest';
import { openDocument, read } from './files.js';

const p = (text) => `<text:p>${text}</text:p>`;
const cell = (attributes, content = '') => `<table:table-cell ${attributes}>${content}</table:table-cell>`;
const row = (cells, count = 1) => `<table:table-row table:number-rows-repeated="${count}">${cells}</table:table-row>`;
const empty = (count) => `<table:table-cell table:number-columns-repeated="${count}"/>`;
const ods = (rows) => openDocument('spreadsheet', `<table:table table:name="S">${rows}</table:table>`);
const annotation = `<office:annotation><dc:creator>Audit</dc:creator><dc:date>2024-01-01</dc:date>${p('Check')}</office:annotation>`;

test('a text keeps its headings, lists, tables and notes, and drops what was deleted', async () => {
  const note = `<text:note><text:note-citation>1</text:note-citation><text:note-body>${p('Source')}</text:note-body></text:note>`;
  const body = `<text:tracked-changes><text:changed-region><text:deletion>${p('Gone')}</text:deletion></text:changed-region></text:tracked-changes>
    <text:h text:outline-level="2">Plan</text:h>
    <text:section>${p(`a<text:s text:c="2"/><text:span>b</text:span>${note}${annotation}`)}</text:section>
    <text:list text:style-name="L"><text:list-item>${p('one')}<text:list><text:list-item>${p('inner')}</text:list-item></text:list></text:list-item><text:list-item>${p('two')}</text:list-item></text:list>
    <table:table><table:table-header-rows>${row(cell('', p('A')) + empty(2) + cell('', p('D')))}</table:table-header-rows></table:table>`;
  const styles =
    '<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="1"/></text:list-style>';
  expect((await read(openDocument('text', body, styles))).split('\n\n')).toEqual([
    expect.stringContaining('tracked changes'),
    '## Plan',
    'a  b[^1]',
    '[^1]: Source',
    'Comment by Audit: Check',
    '1. one\n    - inner\n2. two',
    '| A |  |  | D |\n| --- | --- | --- | --- |',
  ]);
});

test('a presentation keeps its titles, grouped shapes and speaker notes', async () => {
  const frame = (role, text) =>
    `<draw:frame presentation:class="${role}"><draw:text-box>${p(text)}</draw:text-box></draw:frame>`;
  const page = `<draw:page>${frame('title', 'Plan')}<draw:g><draw:custom-shape>${p('Grouped')}</draw:custom-shape></draw:g><presentation:notes>${frame('notes', 'Pause')}</presentation:notes></draw:page>`;
  expect(await read(openDocument('presentation', page))).toBe(
    '## Slide 1: Plan\n\nGrouped\n\n### Speaker notes\n\nPause',
  );
});

test.for([
  ['office:value-type="date" office:date-value="2024-02-29"', '29.02.24', '2024-02-29'],
  ['office:value-type="time" office:time-value="PT36H30M00S"', '12:30', '36:30:00'],
  ['office:value-type="float" office:value="123"', '00123', '00123'],
  ['office:value-type="percentage" office:value="0.256"', '26 %', '25.6%'],
  ['office:value-type="currency" office:currency="EUR" office:value="1234.5"', '1.234,50 €', '1234.5 EUR'],
  ['table:formula="of:=[.A2]>1" office:value-type="boolean" office:boolean-value="true"', 'WAHR', 'TRUE'],
  ['table:formula="of:=1/0" office:value-type="float" office:value="0"', '#DIV/0!', '#DIV/0!'],
])('a cell with %s that displays %s is %s', async ([attributes, displayed, shown]) => {
  expect(await read(ods(row(cell(attributes, p(displayed)))))).toContain(`| 1 | ${shown} |`);
});

test('repeated rows and columns are spelt out where they have values, and only counted where they are empty', async () => {
  const sevens = cell('office:value-type="float" office:value="7" table:number-columns-repeated="2"');
  const file = ods(row(empty(16384), 4) + row(empty(2) + sevens + empty(16380), 500_000) + row(empty(16384), 548_572));
  expect(await read(file, { from: 500_004 })).toContain(
    '500004 rows, 4 columns\n\n| Row | C | D |\n| --- | --- | --- |\n| 5 | 7 | 7 |\n| 500004 | 7 | 7 |',
  );
});

test("a comment is not part of its cell's value, and hidden sheets and merged cells are marked", async () => {
  const cells = `${cell('table:number-columns-spanned="2"', annotation + p('Total'))}<table:covered-table-cell/>${cell('', p('9'))}`;
  const styles = '<style:style style:name="t"><style:table-properties table:display="false"/></style:style>';
  const text = await read(
    openDocument('spreadsheet', `<table:table table:name="S" table:style-name="t">${row(cells)}</table:table>`, styles),
  );
  expect(text).toContain('"S" (hidden): 1 row, 3 columns\n\n| Row | A | C |');
  expect(text).toContain('| 1 | Total | 9 |\n\nMerged cells: A1:B1\n\n- A1: Comment by Audit: Check');
});

test('a few bytes that repeat a value past the limit of cells are refused', async () => {
  const file = ods(row(cell('table:number-columns-repeated="1000"', p('x')), 1_000_000));
  await expect(read(file)).rejects.toThrow('limit of 20,000,000 cells');
});

test('a chart gives its title and its values in place of its preview', async () => {
  const parts = {
    'META-INF/manifest.xml':
      '<m:manifest><m:file-entry m:full-path="Object 1/" m:media-type="application/vnd.oasis.opendocument.chart"/></m:manifest>',
    'Object 1/content.xml': `<chart:chart><chart:title>${p('Sales')}</chart:title><table:table>${row(cell('', p('12')))}</table:table></chart:chart>`,
  };
  const body = p('<draw:frame><draw:object xlink:href="./Object 1"/><draw:image/></draw:frame>');
  expect(await read(openDocument('text', body, '', parts))).toBe('Chart: Sales\n\n| 12 |\n| --- |');
});
