import type { Range } from '../reading.js';
import { duration, percentage, plainNumber } from './number-formats.js';
import { cellsIn, countOf, openOpenDocument, TextReader } from './opendocument.js';
import { pastLimit } from './refusals.js';
import { scan } from './scan.js';
import { showWorkbook } from './show-workbook.js';
import { type Cell, columnName, type Sheet, Workbook } from './workbook.js';
import { attribute, child, children, type Element, isTrue, parseXml } from './xml.js';

const MAX_COLUMNS = 16_384;
const CELL_TAG = /<[\w.-]+:(?:covered-)?table-cell(?=[\s/>])[^<]*/g;
const ROWS_REPEATED = /^<[^>]*number-rows-repeated=["'](\d+)/;
const COLUMNS_REPEATED = /number-columns-repeated=["'](\d+)/;
const IS_EMPTY = /\/>\s*$/;
const HAS_VALUE = /:(value-type|formula)=/;

/** Counts a row's cells by their start tags. Rows often end in thousands of empty cells, which do not count. */
function measure(row: string): { filledCells: number; lastColumn: number } {
  let [column, filledCells, lastColumn] = [0, 0, 0];
  for (let found = CELL_TAG.exec(row); found; found = CELL_TAG.exec(row)) {
    const [tag] = found;
    const count = countOf(COLUMNS_REPEATED.exec(tag)?.[1]);
    column += count;
    if (HAS_VALUE.test(tag) || !(IS_EMPTY.test(tag) || row.startsWith('</', CELL_TAG.lastIndex))) {
      filledCells += count;
      lastColumn = column;
    }
  }
  if (lastColumn > MAX_COLUMNS) throw pastLimit(MAX_COLUMNS, 'cells in one row');
  return { filledCells, lastColumn };
}

/** From a duration of ISO 8601, such as `PT36H30M00S`. */
function daysOf(period: string): number {
  const part = (unit: string): number => Number(new RegExp(`([\\d.]+)${unit}`).exec(period)?.[1] ?? 0);
  return (period.startsWith('-') ? -1 : 1) * (part('D') + part('H') / 24 + part('M') / 1440 + part('S') / 86_400);
}

/** A cell has its value in attributes, and as text the way that it is displayed, rounded and in the author's language. */
function cellText(cell: Element, displayed: string): string {
  if (/^(#[A-Z]|Err:\d)/.test(displayed)) return displayed;
  const [type, number] = [attribute(cell, 'value-type'), Number(attribute(cell, 'value'))];
  // A format can make a code with leading zeros, or a truth value, of a number.
  const isPlain = Number.isFinite(number) && !/^(0\d+|TRUE|FALSE)$/.test(displayed);
  if (type === 'float' && isPlain) return plainNumber(number);
  if (type === 'percentage' && Number.isFinite(number)) return percentage(number);
  if (type === 'currency' && Number.isFinite(number))
    return `${plainNumber(number)} ${attribute(cell, 'currency') ?? ''}`;
  if (type === 'date') return (attribute(cell, 'date-value') ?? displayed).replace(/T00:00:00$/, '').replace('T', ' ');
  if (type === 'time') return duration(daysOf(attribute(cell, 'time-value') ?? ''));
  if (type === 'boolean') return isTrue(attribute(cell, 'boolean-value')) ? 'TRUE' : 'FALSE';
  const formula = attribute(cell, 'formula');
  if (formula && !type && !child(cell, 'p')) return `${formula.replace(/^\w+:/, '')} (formula with no saved value)`;
  return displayed || (attribute(cell, 'string-value') ?? '');
}

/** A row's cells. Its comments, text boxes and merged cells are noted on the sheet. */
function parseRow(xml: string, row: number, sheet: Sheet): Cell[] {
  const reader = new TextReader();
  let next = 1;
  return cellsIn(parseXml(xml)).flatMap((cell) => {
    const column = next;
    const count = countOf(attribute(cell, 'number-columns-repeated'));
    next += count;
    if (column > MAX_COLUMNS) return [];
    const reference = `${columnName(column)}${row}`;
    const paragraphs: string[] = [];
    for (const each of children(cell)) {
      const text = reader.read(each).join('\n').trim();
      if (each.name === 'p') paragraphs.push(text);
      else if (text) sheet.notes.push({ row, text: `- ${reference}: ${text}` });
    }
    const across = Math.min(countOf(attribute(cell, 'number-columns-spanned')), MAX_COLUMNS);
    const corner = `${columnName(column + across - 1)}${row + countOf(attribute(cell, 'number-rows-spanned')) - 1}`;
    if (corner !== reference) sheet.merges.push({ row, area: `${reference}:${corner}` });
    const text = cellText(cell, paragraphs.join('\n'));
    return text ? Array.from({ length: count }, (_, at) => ({ column: column + at, text })) : [];
  });
}

export async function showOds(data: Uint8Array, range: Range, maxCharacters: number): Promise<string> {
  const zip = await openOpenDocument(data);
  const workbook = new Workbook(range, maxCharacters);
  const hiddenStyles = new Set<string | undefined>();
  let current: Sheet | undefined;
  let next = 1;

  const addRow = (sheet: Sheet, xml: string): void => {
    const [number, count, size] = [next, countOf(ROWS_REPEATED.exec(xml)?.[1]), measure(xml)];
    next += count;
    if (size.filledCells > 0)
      workbook.addRow(sheet, { number, count, ...size, parse: () => parseRow(xml, number, sheet) });
  };
  const addStyle = (style: Element): void => {
    if (attribute(child(style, 'table-properties'), 'display') === 'false') hiddenStyles.add(attribute(style, 'name'));
  };
  const startSheet = (table: Element): void => {
    const name = attribute(table, 'name') ?? `Sheet${workbook.sheets.length + 1}`;
    current = workbook.addSheet(name, hiddenStyles.has(attribute(table, 'style-name')));
    next = 1;
  };

  await scan(
    zip,
    'content.xml',
    { root: 'document-content', whole: ['table-row', 'style'], starts: ['table'] },
    (name, xml) => {
      if (name === 'style') addStyle(parseXml(xml));
      else if (name === 'table') startSheet(parseXml(xml));
      else if (current?.isSelected) addRow(current, xml);
      return false;
    },
  );
  return showWorkbook(workbook);
}
