// DrawingML: the text, charts and diagrams that Word, Excel and PowerPoint all write in the same way.
import { chartTitle, joinBlocks, link, listItem, oneLine, table } from './markdown.js';
import { numberWriter } from './number-formats.js';
import type { Relationships } from './relationships.js';
import { attribute, child, children, descendants, type Element, prefixedAttribute, readXml, textOf } from './xml.js';
import type { Zip } from './zip.js';

/** The text of one paragraph. Unmarked, 10⁶ would read as 106. */
export function paragraphText(paragraph: Element, related?: Relationships): string {
  const runs = descendants(paragraph, 'r', 'fld', 'br').map((run) => {
    if (run.name === 'br') return '\n';
    const style = child(run, 'rPr');
    const address = related?.get(prefixedAttribute(child(style, 'hlinkClick'), 'id'));
    const text = textOf(child(run, 't'));
    const isRaised = Number.parseFloat(attribute(style, 'baseline') ?? '0') > 0;
    return link(isRaised ? `^${text}` : text, address?.type === 'hyperlink' ? address.target : undefined);
  });
  return runs.join('');
}

export const paragraphsOf = (element: Element | undefined, related?: Relationships): string[] =>
  descendants(element, 'p').map((paragraph) => paragraphText(paragraph, related));

/** The values that a chart has saved of a series' labels or numbers, by their index. */
function pointsOf(data: Element | undefined, is1904: boolean): Map<number, string> {
  const [pattern] = descendants(data, 'formatCode');
  const write = pattern && numberWriter(textOf(pattern), is1904);
  const points = new Map<number, string>();
  for (const point of descendants(data, 'pt')) {
    const [index, value] = [Number(attribute(point, 'idx')), textOf(child(point, 'v'))];
    const text = write && value && Number.isFinite(Number(value)) ? write(Number(value)) : value;
    points.set(index, points.has(index) ? `${points.get(index)}, ${text}` : text);
  }
  return points;
}

const titleOf = (element: Element | undefined): string =>
  oneLine([...paragraphsOf(element), ...descendants(element, 'v').map(textOf)].join(' '));

/** A line with the chart's titles, then a table of its values. */
function chart(root: Element): string {
  const is1904 = attribute(child(root, 'date1904'), 'val') === '1';
  const titles = descendants(root, 'title').map(titleOf);
  const series = descendants(root, 'ser').map((each) => ({
    name: titleOf(child(each, 'tx')),
    labels: pointsOf(child(each, 'cat') ?? child(each, 'xVal'), is1904),
    values: pointsOf(child(each, 'val') ?? child(each, 'yVal'), is1904),
  }));
  const indexes = [...new Set(series.flatMap(({ values }) => [...values.keys()]))].sort((a, b) => a - b);
  const rows = indexes.map((at) => [
    series[0]?.labels.get(at) ?? '',
    ...series.map(({ values }) => values.get(at) ?? ''),
  ]);
  return joinBlocks([chartTitle(titles), table([['', ...series.map(({ name }) => name)], ...rows])]);
}

const diagram = (root: Element): string =>
  joinBlocks(['Diagram:', ...paragraphsOf(root).map((text) => listItem(0, '-', text))]);

/** The charts and diagrams of a part as Markdown, by the ids of their relationships. */
export type Graphics = Map<string | undefined, string>;

export async function graphicsOf(zip: Zip, related: Relationships): Promise<Graphics> {
  const graphics: Graphics = new Map();
  for (const [id, { type, target }] of related) {
    if (type === 'chart' && zip.has(target)) graphics.set(id, chart(await readXml(zip, target)));
    if (type === 'diagramData' && zip.has(target)) graphics.set(id, diagram(await readXml(zip, target)));
  }
  return graphics;
}

/** The chart or the diagram that a frame shows, if it shows one. */
export function graphicIn(frame: Element, graphics: Graphics): string | undefined {
  const [reference] = children(descendants(frame, 'graphicData')[0]);
  return graphics.get(prefixedAttribute(reference, 'id') ?? prefixedAttribute(reference, 'dm'));
}
