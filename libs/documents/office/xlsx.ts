import type { Range } from '../reading.js';
import { graphicsOf, paragraphsOf } from './drawing.js';
import { comment, oneLine } from './markdown.js';
import { damaged } from './refusals.js';
import { mainPart, partsOf, type Relationships, relationshipsOf } from './relationships.js';
import { scan } from './scan.js';
import { showWorkbook } from './show-workbook.js';
import { positionOf, type Sheet, Workbook } from './workbook.js';
import { CellReader, stringOf } from './xlsx-cells.js';
import {
  attribute,
  child,
  children,
  descendants,
  eachElement,
  isTrue,
  parseXml,
  prefixedAttribute,
  readXml,
  textOf,
} from './xml.js';
import { openZip, type Zip } from './zip.js';

const REFERENCE = /^<[^>]*?\sr=["'](\w+)/;
const VALUE = /<(?:[\w.-]+:)?(?:v|is|f)[\s>]/;

/** Counts a row's cells by their end tags, which empty cells do not have. */
function measure(row: string, prefix: string): { filledCells: number; lastColumn: number } {
  const endTag = `</${prefix}c>`;
  let filledCells = 0;
  let lastEnd = 0;
  for (let at = row.indexOf(endTag); at >= 0; at = row.indexOf(endTag, at + 1)) {
    filledCells++;
    lastEnd = at;
  }
  const lastCell = row.slice(row.lastIndexOf(`<${prefix}c `, lastEnd), lastEnd);
  return { filledCells, lastColumn: Math.max(positionOf(REFERENCE.exec(lastCell)?.[1]).column, filledCells) };
}

/** The size that a sheet states is often wrong or missing, so its rows are counted. */
async function readRows(
  zip: Zip,
  path: string,
  related: Relationships,
  workbook: Workbook,
  sheet: Sheet,
  cells: CellReader,
): Promise<void> {
  let number = 0;
  await scan(
    zip,
    path,
    { root: 'worksheet', whole: ['row'], starts: ['mergeCell', 'hyperlink'] },
    (name, xml, prefix) => {
      if (name === 'row') {
        number = Number(REFERENCE.exec(xml)?.[1]) || number + 1;
        const parse = () => cells.cellsOf(parseXml(xml));
        if (VALUE.test(xml)) workbook.addRow(sheet, { number, count: 1, ...measure(xml, prefix), parse });
        return false;
      }
      const element = parseXml(xml);
      const area = attribute(element, 'ref') ?? '';
      const { row } = positionOf(area);
      const address = related.get(prefixedAttribute(element, 'id'))?.target;
      if (name === 'mergeCell') sheet.merges.push({ row, area });
      else if (address) sheet.notes.push({ row, text: `- ${area} links to ${address}` });
      return false;
    },
  );
}

/** Excel writes a threaded comment twice. Its plain copy is for older versions, and starts with a notice to them. */
async function readComments(zip: Zip, related: Relationships, sheet: Sheet): Promise<void> {
  const threaded = new Set<string>();
  const add = (cell: string, author: string | undefined, text: string): void => {
    sheet.notes.push({ row: positionOf(cell).row, text: `- ${cell}: ${comment(author, text)}` });
  };
  for (const each of children(await readXml(zip, partsOf(zip, related, 'threadedComment')[0]), 'threadedComment')) {
    const cell = attribute(each, 'ref') ?? '';
    threaded.add(cell);
    add(cell, undefined, textOf(child(each, 'text')));
  }
  const authors: string[] = [];
  for (const path of partsOf(zip, related, 'comments')) {
    await eachElement(
      zip,
      path,
      (name) => name === 'author' || name === 'comment',
      (each) => {
        const cell = attribute(each, 'ref') ?? '';
        if (each.name === 'author') authors.push(textOf(each));
        else if (!threaded.has(cell)) add(cell, authors[Number(attribute(each, 'authorId'))], stringOf(each));
      },
    );
  }
}

/** Text boxes and charts float above the cells, so they are shown with a sheet's first rows. */
async function readDrawings(zip: Zip, related: Relationships, sheet: Sheet): Promise<void> {
  for (const path of partsOf(zip, related, 'drawing')) {
    const boxes = descendants(await readXml(zip, path), 'txBody').map((body) => oneLine(paragraphsOf(body).join(' ')));
    for (const text of boxes) if (text) sheet.notes.push({ row: 1, text: `- Text box: ${text}` });
    // A chart's values are in the cells already, so its first line is enough.
    for (const graphic of (await graphicsOf(zip, await relationshipsOf(zip, path))).values()) {
      sheet.notes.push({ row: 1, text: `- ${graphic.split('\n', 1)[0]}` });
    }
  }
}

export async function showXlsx(data: Uint8Array, range: Range, maxCharacters: number): Promise<string> {
  const zip = await openZip(data);
  const path = await mainPart(zip, 'xl/workbook.xml');
  const [root, parts] = [await readXml(zip, path), await relationshipsOf(zip, path)];
  const styles = await readXml(zip, partsOf(zip, parts, 'styles')[0]);
  const cells = new CellReader(styles, isTrue(attribute(child(root, 'workbookPr'), 'date1904')));

  const workbook = new Workbook(range, maxCharacters);
  for (const listed of children(child(root, 'sheets'), 'sheet')) {
    const sheet = workbook.addSheet(attribute(listed, 'name') ?? '', /hidden/i.test(attribute(listed, 'state') ?? ''));
    const part = parts.get(prefixedAttribute(listed, 'id'));
    // Excel lists old macro modules as hidden sheets that have no part.
    if (!part && !sheet.isHidden) throw damaged(`the sheet "${sheet.name}" is missing`);
    if (!part || !sheet.isSelected) continue;
    const related = await relationshipsOf(zip, part.target);
    if (part.type === 'worksheet') await readRows(zip, part.target, related, workbook, sheet, cells);
    await readComments(zip, related, sheet);
    await readDrawings(zip, related, sheet);
  }
  if (workbook.sheets.length === 0) throw damaged('it lists no sheets');
  await cells.fillSharedStrings(zip, partsOf(zip, parts, 'sharedStrings')[0]);
  return showWorkbook(workbook);
}
