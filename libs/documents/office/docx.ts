import { ParagraphStyles, setting } from './docx-styles.js';
import { type Graphics, graphicIn, graphicsOf } from './drawing.js';
import { comment, heading, joinBlocks, link, listItem, oneLine, picture, TRACKED_CHANGES, table } from './markdown.js';
import { mainPart, partsOf, type Relationships, relationshipsOf } from './relationships.js';
import {
  attribute,
  child,
  children,
  descendants,
  type Element,
  eachElement,
  isTrue,
  prefixedAttribute,
  readXml,
  textOf,
} from './xml.js';
import { openZip, type Zip } from './zip.js';

/** Word allows no more columns in a table. */
const MAX_SPAN = 63;
const NOTE_PREFIXES = { footnote: '', endnote: 'end', comment: 'comment' };
const CHARACTERS = new Map(Object.entries({ tab: '\t', ptab: '\t', br: '\n', cr: '\n', noBreakHyphen: '-' }));
/** What goes around the parts of an equation, which would otherwise run together. */
const MATH = new Map(
  Object.entries({
    num: ['(', ')/'],
    den: ['(', ')'],
    sup: ['^(', ')'],
    sub: ['_(', ')'],
    rad: ['√(', ')'],
    d: ['(', ')'],
  }),
);

const isOn = (flag: Element | undefined): boolean => flag !== undefined && isTrue(attribute(flag, 'val') ?? 'true');
const emptyCells = (count: number): string[] => Array.from({ length: Math.min(count, MAX_SPAN) }, () => '');

/** Turns one part of a Word file into Markdown: the body, a header, a footer or a set of notes. */
class PartReader {
  hasTrackedChanges = false;
  /** Notes and text boxes that were met inside a block, to be shown after it. */
  private asides: string[] = [];

  constructor(
    private readonly styles: ParagraphStyles,
    private readonly related: Relationships,
    private readonly graphics: Graphics,
    /** The text of each footnote, endnote and comment, by its label. */
    private readonly notes: Map<string, string>,
  ) {}

  /** A block, followed by its notes, so that a range which shows the one shows the others. */
  read(element: Element): string[] {
    const blocks = this.blocks(element).concat(this.asides);
    this.asides = [];
    return blocks;
  }

  private blocks(element: Element): string[] {
    if (element.name === 'p') return [this.paragraph(element)];
    if (element.name === 'altChunk') return ['[Another document is embedded here, which cannot be read.]'];
    if (element.name === 'tbl') return [this.table(element)];
    return children(element).flatMap((each) => this.blocks(each));
  }

  private paragraph(paragraph: Element): string {
    const properties = child(paragraph, 'pPr');
    const text = this.inside(paragraph).trim();
    if (!text && child(properties, 'rPr', 'del')) return '';
    const [level, item] = [this.styles.headingLevel(properties), this.styles.listMarker(properties)];
    if (level) return heading(level, text && item && item.marker !== '-' ? `${item.marker} ${text}` : text);
    return item ? listItem(item.depth, item.marker, text) : text;
  }

  private table(element: Element): string {
    const rows = descendants(element, 'tr');
    const kept = rows.filter((row) => !child(row, 'trPr', 'del'));
    this.hasTrackedChanges ||= kept.length < rows.length;
    const cellsOf = (row: Element): string[] => [
      ...emptyCells(Number(setting(row, 'trPr', 'gridBefore') ?? 0)),
      ...descendants(row, 'tc').flatMap((cell) => [
        joinBlocks(this.blocks(cell)),
        ...emptyCells(Number(setting(cell, 'tcPr', 'gridSpan') ?? 1) - 1),
      ]),
    ];
    return table(kept.map(cellsOf));
  }

  private inside(element: Element): string {
    return children(element)
      .map((each) => this.inline(each))
      .join('');
  }

  private inline(element: Element): string {
    switch (element.name) {
      case 't':
        return textOf(element);
      case 'r':
        return this.run(element);
      case 'pPr':
      case 'rPr':
      case 'rt':
        return '';
      case 'del':
      case 'moveFrom':
        this.hasTrackedChanges = true;
        return '';
      case 'ins':
        this.hasTrackedChanges = true;
        return this.inside(element);
      case 'hyperlink':
        return link(this.inside(element), this.related.get(prefixedAttribute(element, 'id'))?.target);
      case 'footnoteReference':
        return this.reference(NOTE_PREFIXES.footnote, element);
      case 'endnoteReference':
        return this.reference(NOTE_PREFIXES.endnote, element);
      case 'commentReference':
        return this.reference(NOTE_PREFIXES.comment, element);
      case 'drawing':
      case 'pict':
        return this.drawing(element);
      default: {
        const text = CHARACTERS.get(element.name) ?? this.inside(element);
        const [before = '', after = ''] = MATH.get(element.name) ?? [];
        return text && before + text + after;
      }
    }
  }

  /** Of a run's looks, only those that change its meaning are kept. */
  private run(run: Element): string {
    const style = child(run, 'rPr');
    if (isOn(child(style, 'vanish'))) return '';
    const text = this.inside(run);
    if (!text.trim() || text.startsWith('[^')) return text;
    if (isOn(child(style, 'strike')) || isOn(child(style, 'dstrike'))) return `~~${text}~~`;
    return setting(style, 'vertAlign') === 'superscript' ? `^${text}` : text;
  }

  private reference(prefix: string, reference: Element): string {
    const label = `${prefix}${attribute(reference, 'id')}`;
    const note = this.notes.get(label);
    if (note) this.asides.push(`[^${label}]: ${note}`);
    this.notes.delete(label);
    return `[^${label}]`;
  }

  private drawing(drawing: Element): string {
    const boxes = descendants(drawing, 'txbxContent').map((box) => joinBlocks(this.blocks(box)));
    this.asides.push(...boxes, graphicIn(drawing, this.graphics) ?? '');
    const isPicture = descendants(drawing, 'pic', 'imagedata').length > 0;
    return isPicture ? picture(attribute(descendants(drawing, 'docPr')[0], 'descr')) : '';
  }
}

async function openPart(
  zip: Zip,
  path: string,
  styles: ParagraphStyles,
  notes: Map<string, string>,
): Promise<PartReader> {
  const related = await relationshipsOf(zip, path);
  return new PartReader(styles, related, await graphicsOf(zip, related), notes);
}

/**
 * A Word document as Markdown. It is streamed, a paragraph or a table at a time: `mammoth`, which builds the whole tree,
 * runs out of the parser's heap on 30,000 paragraphs.
 */
export async function readDocx(data: Uint8Array): Promise<string> {
  const zip = await openZip(data);
  const path = await mainPart(zip, 'word/document.xml');
  const related = await relationshipsOf(zip, path);
  const partsNamed = (type: string): string[] => partsOf(zip, related, type);
  const styles = new ParagraphStyles(
    await readXml(zip, partsNamed('styles')[0]),
    await readXml(zip, partsNamed('numbering')[0]),
  );

  const notes = new Map<string, string>();
  for (const [kind, prefix] of Object.entries(NOTE_PREFIXES)) {
    for (const part of partsNamed(`${kind}s`)) {
      const reader = await openPart(zip, part, styles, new Map());
      await eachElement(
        zip,
        part,
        (name) => name === kind,
        (note) => {
          const text = oneLine(reader.read(note).join(' '));
          if (text)
            notes.set(
              `${prefix}${attribute(note, 'id')}`,
              kind === 'comment' ? comment(attribute(note, 'author'), text) : text,
            );
        },
      );
    }
  }

  const margins = async (type: string): Promise<string[]> => {
    const texts = new Set<string>();
    for (const part of partsNamed(type)) {
      texts.add(oneLine((await openPart(zip, part, styles, notes)).read(await readXml(zip, part)).join(' ')));
    }
    return [...texts].filter(Boolean).map((text) => `Page ${type}: ${text}`);
  };

  const body = await openPart(zip, path, styles, notes);
  const blocks: string[][] = [];
  await eachElement(
    zip,
    path,
    (name) => ['p', 'tbl', 'altChunk'].includes(name),
    (block) => blocks.push(body.read(block)),
  );
  return joinBlocks([
    body.hasTrackedChanges ? TRACKED_CHANGES : '',
    ...(await margins('header')),
    ...blocks.flat(),
    ...(await margins('footer')),
    // A comment is kept even if the text that it was made on is gone.
    ...[...notes].filter(([label]) => label.startsWith(NOTE_PREFIXES.comment)).map(([, text]) => text),
  ]);
}
