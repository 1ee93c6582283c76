// What the three OpenDocument formats share: the package, and the way that text is written.
import { posix } from 'node:path';
import { chartTitle, comment, heading, joinBlocks, link, listItem, oneLine, picture, table } from './markdown.js';
import { encrypted, pastLimit } from './refusals.js';
import { attribute, child, children, descendants, type Element, readXml, textOf } from './xml.js';
import { openZip, type Zip } from './zip.js';

const MANIFEST = 'META-INF/manifest.xml';
const MAX_SPACES = 100;
const MAX_TABLE_CELLS = 1_000_000;
/** Elements whose text no reader of the document sees. */
const UNSEEN = ['tracked-changes', 'forms', 'binary-data', 'table-of-content-source', 'ruby-text', 'notes'];

const manifestOf = (zip: Zip): Promise<Element> => readXml(zip, zip.has(MANIFEST) ? MANIFEST : undefined);

export async function openOpenDocument(data: Uint8Array): Promise<Zip> {
  const zip = await openZip(data);
  if (descendants(await manifestOf(zip), 'encryption-data').length > 0) throw encrypted();
  return zip;
}

/** A count in an attribute, such as how often a row is repeated. It is 1 unless it says more. */
export const countOf = (written: string | undefined): number => Math.max(Math.trunc(Number(written)) || 1, 1);

export const cellsIn = (row: Element): Element[] => children(row).filter(({ name }) => name.endsWith('table-cell'));

/** Turns OpenDocument text into Markdown. */
export class TextReader {
  private readonly listStyles = new Map<string | undefined, Element>();
  private readonly raisedStyles = new Set<string | undefined>();
  /** The number of the last item in the outermost list of each style, for a list that continues it. */
  private readonly lastNumbers = new Map<string | undefined, number>();
  /** Notes and frames that were met inside a block, to be shown after it. */
  private asides: string[] = [];
  private tableCells = 0;

  constructor(private readonly charts = new Map<string, string>()) {}

  static isStyle(name: string): boolean {
    return name === 'list-style' || name === 'style';
  }

  addStyle(style: Element): void {
    const name = attribute(style, 'name');
    if (style.name === 'list-style') this.listStyles.set(name, style);
    if (/^(super|[1-9])/.test(attribute(child(style, 'text-properties'), 'text-position') ?? ''))
      this.raisedStyles.add(name);
  }

  /** An element's blocks, followed by their notes. */
  read(element: Element): string[] {
    const blocks = this.blocks(element).concat(this.asides);
    this.asides = [];
    return blocks;
  }

  private blocks(element: Element): string[] {
    switch (element.name) {
      case 'h':
        return [heading(countOf(attribute(element, 'outline-level')), this.inside(element))];
      case 'p':
        return [
          attribute(element, 'style-name') === 'Title' ? heading(1, this.inside(element)) : this.inside(element).trim(),
        ];
      case 'list':
        return this.list(element, 0, undefined);
      case 'table':
        return [this.table(element)];
      case 'annotation':
        return [comment(textOf(child(element, 'creator')), this.within(element).join(' '))];
      case 'frame': {
        // Beside a chart or a table, a picture is only its preview.
        const chart = this.charts.get(posix.join(attribute(child(element, 'object'), 'href') ?? '', 'content.xml'));
        if (chart) return [chart];
        const isPicture = child(element, 'image') && !child(element, 'table');
        return [
          isPicture ? picture(textOf(child(element, 'desc') ?? child(element, 'title'))) : '',
          ...this.within(element),
        ];
      }
      default:
        return UNSEEN.includes(element.name) ? [] : this.within(element);
    }
  }

  private within(element: Element | undefined): string[] {
    return children(element).flatMap((each) => this.blocks(each));
  }

  private list(list: Element, depth: number, outerStyle: string | undefined): string[] {
    const style = attribute(list, 'style-name') ?? outerStyle;
    const level = children(this.listStyles.get(style)).find((each) => countOf(attribute(each, 'level')) === depth + 1);
    const isNumbered = level?.name === 'list-level-style-number' && attribute(level, 'num-format') !== '';
    const continues =
      depth === 0 && (attribute(list, 'continue-numbering') === 'true' || attribute(list, 'continue-list'));
    let number = (continues ? this.lastNumbers.get(style) : undefined) ?? countOf(attribute(level, 'start-value')) - 1;
    const blocks = children(list).flatMap((item) =>
      children(item).flatMap((each, at) => {
        if (each.name === 'list') return this.list(each, depth + 1, style);
        if (each.name !== 'p' || at > 0) return this.blocks(each);
        number = Number(attribute(item, 'start-value') ?? number + 1);
        return listItem(depth, isNumbered ? `${number}.` : '-', this.inside(each));
      }),
    );
    if (depth === 0) this.lastNumbers.set(style, number);
    return blocks;
  }

  private table(element: Element): string {
    const repeated = <Item>(item: Item, written: string | undefined, cells: number): Item[] => {
      this.tableCells += countOf(written) * cells;
      if (this.tableCells > MAX_TABLE_CELLS) throw pastLimit(MAX_TABLE_CELLS, 'table cells');
      return Array.from({ length: countOf(written) }, () => item);
    };
    const rows = descendants(element, 'table-row').flatMap((row) => {
      const cells = cellsIn(row).flatMap((cell) =>
        repeated(joinBlocks(this.within(cell)), attribute(cell, 'number-columns-repeated'), 1),
      );
      const count = attribute(row, 'number-rows-repeated');
      return cells.some(Boolean) ? repeated(cells, count, count ? cells.length : 0) : [];
    });
    return table(rows);
  }

  private inside(element: Element): string {
    return element.children
      .map((node) => (typeof node === 'string' ? node.replace(/[ \t\r\n]+/g, ' ') : this.inline(node)))
      .join('');
  }

  private inline(element: Element): string {
    switch (element.name) {
      case 's':
        return ' '.repeat(Math.min(countOf(attribute(element, 'c')), MAX_SPACES));
      case 'tab':
        return '\t';
      case 'line-break':
        return '\n';
      case 'a':
        return link(this.inside(element), attribute(element, 'href'));
      case 'span':
        return (this.raisedStyles.has(attribute(element, 'style-name')) ? '^' : '') + this.inside(element);
      case 'note': {
        const mark = `[^${textOf(child(element, 'note-citation'))}]`;
        this.asides.push(`${mark}: ${oneLine(this.within(child(element, 'note-body')).join(' '))}`);
        return mark;
      }
      case 'annotation':
      case 'frame':
      case 'custom-shape':
      case 'g':
        this.asides.push(joinBlocks(this.blocks(element)));
        return '';
      default:
        return UNSEEN.includes(element.name) ? '' : this.inside(element);
    }
  }
}

/** Each chart's titles and values as Markdown, by the path of its part. */
export async function chartsOf(zip: Zip): Promise<Map<string, string>> {
  const charts = new Map<string, string>();
  for (const entry of children(await manifestOf(zip))) {
    const path = posix.join(attribute(entry, 'full-path') ?? '', 'content.xml');
    if (!attribute(entry, 'media-type')?.endsWith('.chart') || !zip.has(path)) continue;
    const [root, reader] = [await readXml(zip, path), new TextReader()];
    const read = (name: string): string[] => descendants(root, name).flatMap((each) => reader.read(each));
    charts.set(path, joinBlocks([chartTitle(read('title')), ...read('table')]));
  }
  return charts;
}
