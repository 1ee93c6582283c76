import { joinBlocks, oneLine, TRACKED_CHANGES } from './markdown.js';
import { chartsOf, openOpenDocument, TextReader } from './opendocument.js';
import { children, descendants, eachElement, readXml } from './xml.js';

/** An OpenDocument text as Markdown. */
export async function readOdt(data: Uint8Array): Promise<string> {
  const zip = await openOpenDocument(data);
  const reader = new TextReader(await chartsOf(zip));
  const styles = await readXml(zip, zip.has('styles.xml') ? 'styles.xml' : undefined);
  for (const style of descendants(styles, 'style', 'list-style')) reader.addStyle(style);
  const margins = (type: string): string[] => {
    const texts = descendants(styles, type, `${type}-first`, `${type}-left`).map((each) =>
      oneLine(reader.read(each).join(' ')),
    );
    return [...new Set(texts)].filter(Boolean).map((text) => `Page ${type}: ${text}`);
  };

  const blocks: string[][] = [];
  await eachElement(
    zip,
    'content.xml',
    (name, parent) => parent === 'text' || TextReader.isStyle(name),
    (element) => {
      if (TextReader.isStyle(element.name)) reader.addStyle(element);
      else if (element.name === 'tracked-changes' && children(element).length > 0) blocks.push([TRACKED_CHANGES]);
      else blocks.push(reader.read(element));
    },
  );
  return joinBlocks([...margins('header'), ...blocks.flat(), ...margins('footer')]);
}
