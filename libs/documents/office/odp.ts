import { slide } from './markdown.js';
import { chartsOf, openOpenDocument, TextReader } from './opendocument.js';
import { attribute, child, children, type Element, eachElement } from './xml.js';

/** Each slide of an OpenDocument presentation as Markdown. */
export async function readOdp(data: Uint8Array): Promise<string[]> {
  const zip = await openOpenDocument(data);
  const reader = new TextReader(await chartsOf(zip));
  const hiddenStyles = new Set<string | undefined>();
  const slides: string[] = [];
  const shapesOf = (page: Element | undefined): Element[] =>
    children(page).filter((shape) => attribute(shape, 'class') !== 'page-number');

  await eachElement(
    zip,
    'content.xml',
    (name) => name === 'page' || TextReader.isStyle(name),
    (element) => {
      if (element.name !== 'page') {
        reader.addStyle(element);
        const visibility = attribute(child(element, 'drawing-page-properties'), 'visibility');
        if (visibility === 'hidden') hiddenStyles.add(attribute(element, 'name'));
        return;
      }
      const shapes = shapesOf(element);
      const title = shapes.find((shape) => attribute(shape, 'class') === 'title');
      slides.push(
        slide(slides.length + 1, {
          title: title ? reader.read(title).join(' ') : '',
          isHidden: hiddenStyles.has(attribute(element, 'style-name')),
          blocks: shapes.filter((shape) => shape !== title).flatMap((shape) => reader.read(shape)),
          notes: shapesOf(child(element, 'notes')).flatMap((shape) => reader.read(shape)),
        }),
      );
    },
  );
  return slides;
}
