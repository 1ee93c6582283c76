import { builtInPattern, numberWriter, plainNumber } from './number-formats.js';
import { damaged } from './refusals.js';
import { scan } from './scan.js';
import { type Cell, positionOf } from './workbook.js';
import { attribute, child, children, descendants, type Element, isTrue, parseXml, textOf } from './xml.js';
import type { Zip } from './zip.js';

/** The text of a string, without the phonetic guides that Japanese Excel adds. Control characters come as `_x000D_`. */
export const stringOf = (element: Element | undefined): string =>
  descendants(element, 't', 'rPh')
    .map((each) => (each.name === 't' ? textOf(each) : ''))
    .join('')
    .replace(/_x([0-9A-F]{4})_/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));

/** Turns the cells of an XLSX file into text. */
export class CellReader {
  private readonly patterns: string[];
  private readonly writers = new Map<string, (value: number) => string>();
  /** The cells that wait for each shared string, by its index. */
  private readonly waiting = new Map<number, Cell[]>();

  constructor(
    styles: Element,
    private readonly is1904: boolean,
  ) {
    const formats = children(child(styles, 'numFmts'));
    const custom = new Map(formats.map((each) => [attribute(each, 'numFmtId'), attribute(each, 'formatCode')]));
    this.patterns = descendants(child(styles, 'cellXfs'), 'xf')
      .map((style) => attribute(style, 'numFmtId') ?? '0')
      .map((id) => custom.get(id) ?? builtInPattern(Number(id)));
  }

  /** A row's cells. Those that hold a shared string stay empty until `fillSharedStrings`. */
  cellsOf(row: Element): Cell[] {
    let column = 0;
    return children(row, 'c').flatMap((element) => {
      column = positionOf(attribute(element, 'r')).column || column + 1;
      const value = textOf(child(element, 'v'));
      if (attribute(element, 't') === 's' && value) return this.awaitString(column, Number(value));
      const text = this.textOf(element, value);
      return text ? { column, text } : [];
    });
  }

  /** Reads only the strings that are waited for, since a workbook may have millions. */
  async fillSharedStrings(zip: Zip, path = 'xl/sharedStrings.xml'): Promise<void> {
    if (this.waiting.size === 0) return;
    let index = 0;
    await scan(zip, path, { root: 'sst', whole: ['si'] }, (_, xml) => {
      const cells = this.waiting.get(index);
      if (cells) {
        const text = stringOf(parseXml(xml));
        for (const cell of cells) cell.text = text;
      }
      this.waiting.delete(index++);
      return this.waiting.size === 0;
    });
    if (this.waiting.size > 0) throw damaged('a cell refers to a text that is missing');
  }

  private awaitString(column: number, index: number): Cell {
    const cell = { column, text: '' };
    const cells = this.waiting.get(index) ?? [];
    cells.push(cell);
    this.waiting.set(index, cells);
    return cell;
  }

  private textOf(cell: Element, value: string): string {
    const type = attribute(cell, 't') ?? 'n';
    const [inline, formula] = [child(cell, 'is'), child(cell, 'f')];
    if (inline) return stringOf(inline);
    if (!value) {
      const gaveEmptyText = type === 'str' && child(cell, 'v');
      return formula && !gaveEmptyText ? `=${textOf(formula)} (formula with no saved value)` : '';
    }
    if (type === 'b') return isTrue(value) ? 'TRUE' : 'FALSE';
    if (type === 'd')
      return value
        .replace(/T00:00:00(\.0+)?Z?$/, '')
        .replace('T', ' ')
        .trim();
    if (type !== 'n' || !Number.isFinite(Number(value))) return value;
    return this.writerFor(this.patterns[Number(attribute(cell, 's') ?? 0)])(Number(value));
  }

  private writerFor(pattern: string | undefined): (value: number) => string {
    if (pattern === undefined) return plainNumber;
    const writer = this.writers.get(pattern) ?? numberWriter(pattern, this.is1904);
    this.writers.set(pattern, writer);
    return writer;
  }
}
