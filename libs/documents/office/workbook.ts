import type { Range } from '../reading.js';
import { pastLimit } from './refusals.js';

const MAX_CELLS = 20_000_000;
/** The bars and spaces around a cell in a Markdown table. */
export const CELL_OVERHEAD = 3;
/** Less room than this shows too little of a sheet to be of use. */
export const MIN_SHEET_CHARACTERS = 1000;

/** Rows and columns count from 1. */
export interface Cell {
  column: number;
  text: string;
}

export interface Row {
  number: number;
  cells: Cell[];
}

/** A sheet's size, and the few of its rows that one reading may show. */
export interface Sheet {
  name: string;
  isHidden: boolean;
  /** Whether the range asks for this sheet. */
  isSelected: boolean;
  lastRow: number;
  lastColumn: number;
  /** The first row that has values, if the range starts after it. It usually names the columns. */
  firstRow?: Row;
  rows: Row[];
  /** How many more characters of rows are worth keeping. */
  room: number;
  /** Comments, links and charts. Each is shown with the rows that it belongs to. */
  notes: { row: number; text: string }[];
  merges: { row: number; area: string }[];
}

/** A row with values, as measured without parsing it. OpenDocument writes equal rows once, with their `count`. */
interface FoundRow {
  number: number;
  count: number;
  filledCells: number;
  lastColumn: number;
  parse(): Cell[];
}

export function columnName(column: number): string {
  const before = Math.floor((column - 1) / 26);
  return (before > 0 ? columnName(before) : '') + String.fromCharCode(65 + ((column - 1) % 26));
}

/** The row and the column of a reference such as `B7`, or of the first cell of `B7:D9`. */
export function positionOf(reference = ''): { row: number; column: number } {
  const [, letters = '', digits = '0'] = /^\$?([A-Z]{1,3})\$?(\d*)/i.exec(reference) ?? [];
  let column = 0;
  for (const letter of letters.toUpperCase()) column = column * 26 + letter.charCodeAt(0) - 64;
  return { row: Number(digits), column };
}

/** Takes a workbook's rows as they stream past. It counts them all, and parses only those that a reading may show. */
export class Workbook {
  readonly sheets: Sheet[] = [];
  private cells = 0;
  private fullSheets = 0;

  constructor(
    readonly range: Range,
    readonly maxCharacters: number,
  ) {}

  /** A reading with no range shows something of every sheet. */
  get isOverview(): boolean {
    const { sheet, from = 1, to } = this.range;
    return sheet === undefined && from <= 1 && to === undefined;
  }

  /** Rows that are asked for without a sheet's name are those of the first sheet that is not hidden. */
  private selects(name: string, isHidden: boolean): boolean {
    if (this.isOverview) return true;
    if (this.sheets.some((sheet) => sheet.isSelected)) return false;
    const asked = this.range.sheet?.toLowerCase();
    return asked === undefined ? !isHidden : asked === name.toLowerCase();
  }

  addSheet(name: string, isHidden: boolean): Sheet {
    const isSelected = this.selects(name, isHidden);
    // Long sheets share the reading, so each one that is found leaves less for the next.
    const room = Math.max(this.maxCharacters / (this.fullSheets + 1), MIN_SHEET_CHARACTERS);
    const sheet = { name, isHidden, isSelected, lastRow: 0, lastColumn: 0, rows: [], room, notes: [], merges: [] };
    this.sheets.push(sheet);
    return sheet;
  }

  addRow(sheet: Sheet, { number, count, filledCells, lastColumn, parse }: FoundRow): void {
    this.cells += filledCells * count;
    if (this.cells > MAX_CELLS) throw pastLimit(MAX_CELLS, 'cells');
    const { from = 1, to = Number.POSITIVE_INFINITY } = this.range;
    if (sheet.isSelected && sheet.lastRow === 0 && number < from) sheet.firstRow = { number, cells: parse() };
    sheet.lastRow = Math.max(sheet.lastRow, number + count - 1);
    sheet.lastColumn = Math.max(sheet.lastColumn, lastColumn);

    let cells: Cell[] | undefined;
    const last = Math.min(number + count - 1, to);
    for (let at = Math.max(number, from); sheet.isSelected && at <= last && sheet.room > 0; at++) {
      cells ??= parse();
      sheet.rows.push({ number: at, cells });
      sheet.room -= cells.reduce((sum, cell) => sum + cell.text.length + CELL_OVERHEAD, CELL_OVERHEAD);
      if (sheet.room <= 0) this.fullSheets++;
    }
  }
}
