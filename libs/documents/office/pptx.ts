import { type Graphics, graphicIn, graphicsOf, paragraphsOf, paragraphText } from './drawing.js';
import { comment, listItem, picture, slide, table } from './markdown.js';
import { damaged } from './refusals.js';
import { mainPart, partsOf, type Relationships, relationshipsOf } from './relationships.js';
import {
  attribute,
  child,
  children,
  descendants,
  type Element,
  isTrue,
  prefixedAttribute,
  readXml,
  textOf,
} from './xml.js';
import { openZip, type Zip } from './zip.js';

const TITLES = ['title', 'ctrTitle'];
/** Placeholders whose paragraphs have bullets unless they say otherwise. */
const LISTS = ['body', 'obj'];

/** What a shape stands for in its slide's layout, if it is a placeholder. */
function roleOf(shape: Element): string {
  const placeholder = child(shape, 'nvSpPr', 'nvPr', 'ph');
  return placeholder ? (attribute(placeholder, 'type') ?? 'obj') : '';
}

function textBlocks(shape: Element, related: Relationships): string[] {
  const counts: number[] = [];
  return children(child(shape, 'txBody'), 'p').map((paragraph) => {
    const text = paragraphText(paragraph, related);
    if (!text.trim()) return '';
    const style = child(paragraph, 'pPr');
    const depth = Math.min(Math.abs(Math.trunc(Number(attribute(style, 'lvl'))) || 0), 8);
    const numbering = child(style, 'buAutoNum');
    counts.length = numbering ? depth + 1 : depth;
    if (numbering) {
      counts[depth] = (counts[depth] ?? Number(attribute(numbering, 'startAt') ?? 1) - 1) + 1;
      return listItem(depth, `${counts[depth]}.`, text);
    }
    const hasBullet = child(style, 'buChar') || (LISTS.includes(roleOf(shape)) && !child(style, 'buNone'));
    return hasBullet ? listItem(depth, '-', text) : text;
  });
}

function shapeBlocks(shape: Element, related: Relationships, graphics: Graphics): string[] {
  if (shape.name === 'sp') return roleOf(shape) === 'sldNum' ? [] : textBlocks(shape, related);
  if (shape.name === 'pic') return [picture(attribute(child(shape, 'nvPicPr', 'cNvPr'), 'descr'))];
  const rows = descendants(shape, 'tr').map((row) =>
    children(row, 'tc').map((cell) => paragraphsOf(cell, related).join('\n')),
  );
  return [graphicIn(shape, graphics) ?? table(rows)];
}

async function commentsOf(zip: Zip, related: Relationships): Promise<string[]> {
  const comments: string[] = [];
  for (const path of partsOf(zip, related, 'comments')) {
    // Older versions of PowerPoint write `text`, and newer ones `txBody`.
    for (const each of descendants(await readXml(zip, path), 'text', 'txBody')) {
      comments.push(comment(undefined, each.name === 'text' ? textOf(each) : paragraphsOf(each).join(' ')));
    }
  }
  return comments;
}

async function readSlide(zip: Zip, path: string, number: number): Promise<string> {
  const [root, related] = [await readXml(zip, path), await relationshipsOf(zip, path)];
  const graphics = await graphicsOf(zip, related);
  const shapes = descendants(root, 'sp', 'pic', 'graphicFrame');
  const title = shapes.find((shape) => TITLES.includes(roleOf(shape)));
  const blocks = shapes.filter((shape) => shape !== title).flatMap((shape) => shapeBlocks(shape, related, graphics));
  const notes = descendants(await readXml(zip, partsOf(zip, related, 'notesSlide')[0]), 'sp');
  return slide(number, {
    title: paragraphsOf(title).join(' '),
    isHidden: !isTrue(attribute(root, 'show') ?? 'true'),
    blocks: [...blocks, ...(await commentsOf(zip, related))],
    notes: notes.filter((shape) => ['', ...LISTS].includes(roleOf(shape))).flatMap((shape) => paragraphsOf(shape)),
  });
}

/** Each slide as Markdown, in the order of the presentation, which need not be that of the parts' names. */
export async function readPptx(data: Uint8Array): Promise<string[]> {
  const zip = await openZip(data);
  const path = await mainPart(zip, 'ppt/presentation.xml');
  const parts = await relationshipsOf(zip, path);
  const slides: string[] = [];
  for (const listed of children(child(await readXml(zip, path), 'sldIdLst'))) {
    const part = parts.get(prefixedAttribute(listed, 'id'));
    if (!part) throw damaged(`slide ${slides.length + 1} is missing`);
    slides.push(await readSlide(zip, part.target, slides.length + 1));
  }
  return slides;
}
