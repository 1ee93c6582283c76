import { SaxesParser } from 'saxes';
import { MEBIBYTE, pastLimit } from './refusals.js';
import type { Zip } from './zip.js';

const MAX_DEPTH = 256;
const MAX_ELEMENTS = 1_000_000;
const MAX_PART_MEBIBYTES = 128;

/** An element's name has no prefix, so that strict and transitional files, with any prefixes, read alike. */
export interface Element {
  name: string;
  attributes: Record<string, string>;
  children: (Element | string)[];
}

/** Chooses, by its name and its parent's, an element to hand over with all that it holds. */
type Choice = (name: string, parent: string | undefined) => boolean;

const NO_ATTRIBUTES = {};

const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

/** Builds only the chosen elements, one at a time, so that a long part is never in memory whole. */
function parserFor(isChosen: Choice, visit: (element: Element) => void): SaxesParser {
  const parser = new SaxesParser();
  const path: string[] = [];
  const open: Element[] = [];
  let held = 0;
  const addText = (text: string): void => void open.at(-1)?.children.push(text);
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('opentag', (tag) => {
    const name = localName(tag.name);
    if (open.length > 0 || isChosen(name, path.at(-1))) {
      if (++held > MAX_ELEMENTS) throw pastLimit(MAX_ELEMENTS, 'XML elements in one table, slide or section');
      const attributes = Object.keys(tag.attributes).length > 0 ? tag.attributes : NO_ATTRIBUTES;
      const element = { name, attributes, children: [] };
      // A fallback repeats its neighbour's content for older programs.
      if (name !== 'Fallback') open.at(-1)?.children.push(element);
      open.push(element);
    }
    if (path.push(name) > MAX_DEPTH) throw pastLimit(MAX_DEPTH, 'levels of nesting');
  });
  parser.on('closetag', () => {
    path.pop();
    const element = open.pop();
    if (!element || open.length > 0) return;
    held = 0;
    visit(element);
  });
  return parser;
}

/** Parses a part, and hands over each chosen element as it ends. */
export async function eachElement(
  zip: Zip,
  path: string,
  isChosen: Choice,
  visit: (element: Element) => void,
): Promise<void> {
  const parser = parserFor(isChosen, visit);
  let size = 0;
  for await (const chunk of zip.text(path)) {
    size += chunk.length;
    if (size > MAX_PART_MEBIBYTES * MEBIBYTE) throw pastLimit(MAX_PART_MEBIBYTES, 'MiB of unpacked text in one part');
    parser.write(chunk);
  }
  parser.close();
}

export const EMPTY: Element = { name: '', attributes: NO_ATTRIBUTES, children: [] };

/** A whole part as a tree. A part that the file does without is an empty element. */
export async function readXml(zip: Zip, path: string | undefined): Promise<Element> {
  let root = EMPTY;
  if (path !== undefined)
    await eachElement(
      zip,
      path,
      () => true,
      (element) => {
        root = element;
      },
    );
  return root;
}

export function parseXml(xml: string): Element {
  let root = EMPTY;
  parserFor(
    () => true,
    (element) => {
      root = element;
    },
  )
    .write(xml)
    .close();
  return root;
}

/** An attribute that has a prefix, whichever that is. It tells `r:id` from the `id` beside it. */
export function prefixedAttribute(element: Element | undefined, name: string): string | undefined {
  for (const key in element?.attributes) if (key.endsWith(`:${name}`)) return element.attributes[key];
  return undefined;
}

export const attribute = (element: Element | undefined, name: string): string | undefined =>
  element?.attributes[name] ?? prefixedAttribute(element, name);

export const isTrue = (value: string | undefined): boolean => value === '1' || value === 'true' || value === 'on';

/** The elements directly inside one, or those of them that have a name. */
export const children = (element: Element | undefined, name?: string): Element[] =>
  (element?.children ?? []).filter((node) => typeof node !== 'string').filter((each) => !name || each.name === name);

/** The element at the end of a path of names. */
export const child = (element: Element | undefined, ...path: string[]): Element | undefined =>
  path.reduce((parent, name) => children(parent, name)[0], element);

/** The outermost elements with one of these names, at any depth inside one. */
export const descendants = (element: Element | undefined, ...names: string[]): Element[] =>
  children(element).flatMap((each) => (names.includes(each.name) ? each : descendants(each, ...names)));

export const textOf = (node: Element | string | undefined): string =>
  typeof node === 'string' ? node : (node?.children.map(textOf).join('') ?? '');
