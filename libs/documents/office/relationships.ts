import { posix } from 'node:path';
import { damaged } from './refusals.js';
import { attribute, children, readXml } from './xml.js';
import type { Zip } from './zip.js';

/** How one part of an Office Open XML file refers to another, or to an address outside the file. */
export interface Relationship {
  /** The last word of the type's URI, which strict and transitional files share. */
  type: string;
  target: string;
}

/** By their ids. */
export type Relationships = Map<string | undefined, Relationship>;

export async function relationshipsOf(zip: Zip, part: string): Promise<Relationships> {
  const folder = posix.dirname(part);
  const path = posix.join(folder, '_rels', `${posix.basename(part)}.rels`);
  const listed = zip.has(path) ? children(await readXml(zip, path)) : [];
  return new Map(
    listed.map((each) => {
      const written = attribute(each, 'Target') ?? '';
      const isExternal = attribute(each, 'TargetMode') === 'External';
      const target = isExternal ? written : posix.resolve('/', folder, written.replaceAll('\\', '/')).slice(1);
      return [attribute(each, 'Id'), { type: posix.basename(attribute(each, 'Type') ?? ''), target }];
    }),
  );
}

/** The parts of one type. Programs leave references to parts that they did not write, and those are passed over. */
export const partsOf = (zip: Zip, relationships: Relationships, type: string): string[] =>
  [...relationships.values()].filter((each) => each.type === type && zip.has(each.target)).map((each) => each.target);

/** The document, the workbook or the presentation itself. */
export async function mainPart(zip: Zip, usualPath: string): Promise<string> {
  const [path = usualPath] = partsOf(zip, await relationshipsOf(zip, ''), 'officeDocument');
  if (!zip.has(path)) throw damaged(`its part ${path} is missing`);
  return path;
}
