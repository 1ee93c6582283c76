import { clip } from '../../core/text.js';
import { type Range, UnreadableDocument } from '../reading.js';
import { heading, joinBlocks, table } from './markdown.js';
import { checkRange } from './ranges.js';
import { CELL_OVERHEAD, columnName, MIN_SHEET_CHARACTERS, type Row, type Sheet, type Workbook } from './workbook.js';

/** For the empty lines and the few words around a sheet's rows. */
const MARGIN = 60;

/** What is shown of a sheet, and the row from which it goes on if some is left. */
interface Excerpt {
  text: string;
  next?: number;
}

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
const quoted = (sheet: Sheet): string => JSON.stringify(sheet.name);
const labelOf = (sheet: Sheet): string => `${quoted(sheet)}${sheet.isHidden ? ' (hidden)' : ''}`;
const sizeOf = ({ lastRow, lastColumn }: Sheet): string =>
  lastRow === 0 ? 'no values' : `${counted(lastRow, 'row')}, ${counted(lastColumn, 'column')}`;

/** Rows keep their numbers and columns their letters, so empty ones can be left out. */
function grid(rows: Row[]): string {
  const filled = rows.filter(({ cells }) => cells.some((cell) => cell.text));
  if (filled.length === 0) return '';
  const used = new Set(filled.flatMap(({ cells }) => cells.filter((cell) => cell.text).map((cell) => cell.column)));
  const columns = [...used].sort((a, b) => a - b);
  const lines = filled.map(({ number, cells }) => {
    const texts = new Map(cells.map(({ column, text }) => [column, text]));
    return [String(number), ...columns.map((column) => texts.get(column) ?? '')];
  });
  return table([['Row', ...columns.map(columnName)], ...lines]);
}

/** As many rows as fit with their notes, and always one. */
function rowsThatFit(sheet: Sheet, room: number): Row[] {
  const noteLengths = new Map<number, number>();
  const addNote = (row: number, text: string): unknown =>
    noteLengths.set(row, (noteLengths.get(row) ?? 0) + text.length + 3);
  for (const { row, text } of sheet.notes) addNote(row, text);
  for (const { row, area } of sheet.merges) addNote(row, area);

  const columns = new Set<number>();
  let characters = 0;
  const lengthWith = ({ number, cells }: Row, lines: number): number => {
    characters += String(number).length + 2 + (noteLengths.get(number) ?? 0);
    for (const { column, text } of cells) {
      if (text) columns.add(column);
      characters += text.length;
    }
    return characters + lines * (columns.size + 1) * CELL_OVERHEAD;
  };
  if (sheet.firstRow) lengthWith(sheet.firstRow, 1);
  // The column letters, the rule under them and the repeated first row take about as much as five empty rows.
  const tooMany = sheet.rows.findIndex((row, at) => lengthWith(row, at + 6) > room);
  return tooMany < 0 ? sheet.rows : sheet.rows.slice(0, Math.max(tooMany, 1));
}

function excerpt(sheet: Sheet, { from = 1, to = Number.POSITIVE_INFINITY }: Range, share: number): Excerpt {
  const title = heading(2, `Sheet ${labelOf(sheet)}: ${sizeOf(sheet)}`);
  const room = Math.max(share - title.length - howToReadOn(sheet, sheet.lastRow).length - MARGIN, MARGIN);
  const rows = rowsThatFit(sheet, room);
  const isCutShort = rows.length < sheet.rows.length || sheet.room <= 0;
  const last = isCutShort ? (rows.at(-1)?.number ?? to) : to;
  const isDone = last >= sheet.lastRow;
  const isShown = ({ row }: { row: number }): boolean => row >= from && (row <= last || isDone);
  const merges = sheet.merges.filter(isShown).map(({ area }) => area);
  const remarks = joinBlocks([
    merges.length > 0 ? `Merged cells: ${merges.join(', ')}` : '',
    ...sheet.notes.filter(isShown).map(({ text }) => text),
  ]);
  const hasRoomForFirstRow = sheet.firstRow && grid([sheet.firstRow]).length < room / 2;
  const values = grid(sheet.firstRow && hasRoomForFirstRow ? [sheet.firstRow, ...rows] : rows);
  return {
    text: joinBlocks([
      title,
      rows.length === 1 ? clip(values, room) : values,
      clip(remarks, Math.max(room - values.length, room / 4)),
    ]),
    next: isDone ? undefined : last + 1,
  };
}

/** The most that each sheet may take, when short sheets are shown whole and long ones share the rest equally. */
function fairShare(sheets: Sheet[], room: number): number {
  if (sheets.length < 2 || room === Number.POSITIVE_INFINITY) return room;
  const needOf = (sheet: Sheet): number => {
    const { text, next } = excerpt(sheet, {}, room);
    return next === undefined ? text.length : Number.POSITIVE_INFINITY;
  };
  const needs = sheets.map(needOf).sort((a, b) => a - b);
  let left = room;
  for (const [at, need] of needs.entries()) {
    const share = left / (needs.length - at);
    if (need > share) return share;
    left -= need;
  }
  return room;
}

const howToReadOn = (sheet: Sheet, next: number): string =>
  `rows ${next} to ${sheet.lastRow} of ${quoted(sheet)} (read on with sheet: ${quoted(sheet)}, from: ${next})`;

function overview({ sheets, maxCharacters }: Workbook): string {
  const list = sheets.map((sheet) => `- ${labelOf(sheet)}: ${sizeOf(sheet)}`).join('\n');
  const blocks = [`The workbook has ${counted(sheets.length, 'sheet')}:\n${clip(list, maxCharacters / 2)}`];
  const withContent = sheets.filter((sheet) => sheet.lastRow > 0 || sheet.notes.length > 0);
  let room = maxCharacters - list.length;
  const share = Math.max(fairShare(withContent, room), Math.min(MIN_SHEET_CHARACTERS, maxCharacters));
  const left: string[] = [];
  let shown = 0;
  for (const sheet of withContent) {
    const { text, next } = excerpt(sheet, {}, share);
    const rest = next === undefined ? '' : howToReadOn(sheet, next);
    room -= text.length + rest.length;
    if (shown > 0 && room < 0) break;
    shown++;
    blocks.push(text);
    if (rest) left.push(rest);
  }
  const unshown = withContent[shown];
  if (unshown)
    left.push(`${counted(withContent.length - shown, 'more sheet')} (read on with sheet: ${quoted(unshown)})`);
  return joinBlocks([...blocks, left.length > 0 ? `[Left: ${left.join('; ')}.]` : '']);
}

/** The selected rows as Markdown. If some are left, the last line says how to read on. */
export function showWorkbook(workbook: Workbook): string {
  if (workbook.isOverview) return overview(workbook);
  const { sheets, range, maxCharacters } = workbook;
  const sheet = sheets.find((each) => each.isSelected);
  if (!sheet) {
    const names = clip(sheets.map(quoted).join(', '), 2000);
    throw new UnreadableDocument(
      `The workbook has no sheet named ${JSON.stringify(range.sheet ?? '')}. It has ${names}.`,
    );
  }
  checkRange(range, sheet.lastRow, 'row');
  const { text, next } = excerpt(sheet, range, maxCharacters);
  const following = sheets[sheets.indexOf(sheet) + 1];
  const end = `This is the end of ${quoted(sheet)}.${following ? ` Read on with sheet: ${quoted(following)}.` : ''}`;
  return `${text}\n\n[${next === undefined ? end : `Left: ${howToReadOn(sheet, next)}.`}]`;
}
