import { attribute, child, children, type Element } from './xml.js';

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

/** Word writes nearly every setting as the `val` of an element. */
export const setting = (element: Element | undefined, ...path: string[]): string | undefined =>
  attribute(child(element, ...path), 'val');

const byAttribute = (elements: Element[], name: string): Map<string | undefined, Element> =>
  new Map(elements.map((each) => [attribute(each, name), each]));

function roman(count: number): string {
  const [letters, value] = ROMAN.find(([, each]) => each <= count) ?? [];
  return letters && value ? letters + roman(count - value) : '';
}

function numeral(count: number, format = 'decimal'): string {
  const isCased = /^(lower|upper)(Letter|Roman)$/.test(format) && count > 0 && count < 4000;
  if (!isCased) return String(count);
  const letter = String.fromCharCode(97 + ((count - 1) % 26)).repeat(Math.ceil(count / 26));
  const lower = format.endsWith('Roman') ? roman(count) : letter;
  return format.startsWith('upper') ? lower.toUpperCase() : lower;
}

/** Tells what a Word paragraph is from its properties. It counts list items, so ask once for each, in order. */
export class ParagraphStyles {
  private readonly styles: Map<string | undefined, Element>;
  private readonly lists: Map<string | undefined, Element>;
  private readonly definitions: Map<string | undefined, Element>;
  /** The current number at each level. Lists with one definition count on from each other. */
  private readonly counts = new Map<Element | undefined, number[]>();
  private readonly started = new Set<Element | undefined>();

  constructor(styles: Element, numbering: Element) {
    this.styles = byAttribute(children(styles, 'style'), 'styleId');
    this.lists = byAttribute(children(numbering, 'num'), 'numId');
    this.definitions = byAttribute(children(numbering, 'abstractNum'), 'abstractNumId');
  }

  /** From 1, or undefined for body text. A style's id is in the author's language, but its name is in English. */
  headingLevel(properties: Element | undefined): number | undefined {
    const outline = Number(this.inherited(properties, 'outlineLvl'));
    if (outline < 9) return outline + 1;
    const name = this.styleName(properties);
    return /^title$/i.test(name) ? 1 : Number(/^heading ?(\d)$/i.exec(name)?.[1]) || undefined;
  }

  /** A list item's bullet or number as Word shows it, so that "see clause 4.2" can be followed. */
  listMarker(properties: Element | undefined): { depth: number; marker: string } | undefined {
    const list = this.lists.get(this.inherited(properties, 'numPr', 'numId'));
    if (!list) return undefined;
    const depth = Number(/^[0-8]$/.exec(this.inherited(properties, 'numPr', 'ilvl') ?? '') ?? 0);
    const definition = this.definitions.get(setting(list, 'abstractNumId'));
    const overrideAt = (at: number): Element | undefined =>
      byAttribute(children(list, 'lvlOverride'), 'ilvl').get(String(at));
    const levelAt = (at: number): Element | undefined =>
      child(overrideAt(at), 'lvl') ?? byAttribute(children(definition, 'lvl'), 'ilvl').get(String(at));
    const startAt = (at: number): number =>
      Number(setting(overrideAt(at), 'startOverride') ?? setting(levelAt(at), 'start') ?? 1);

    const counts = (this.counts.get(definition) ?? []).slice(0, depth + 1);
    const restarts = !this.started.has(list) && child(overrideAt(depth), 'startOverride');
    const previous = restarts ? undefined : counts[depth];
    counts[depth] = previous === undefined ? startAt(depth) : previous + 1;
    this.counts.set(definition, counts);
    this.started.add(list);

    // The styles "List Bullet 2" and so on look nested, but each is the top level of a list of its own.
    const shownDepth = depth || Number(/^list \w+ ([2-5])$/i.exec(this.styleName(properties))?.[1] ?? 1) - 1;
    if ((setting(levelAt(depth), 'numFmt') ?? 'bullet') === 'bullet') return { depth: shownDepth, marker: '-' };
    const marker = (setting(levelAt(depth), 'lvlText') ?? `%${depth + 1}.`).replace(/%([1-9])/g, (_, digit: string) => {
      const at = Number(digit) - 1;
      return numeral(counts[at] ?? startAt(at), setting(levelAt(at), 'numFmt'));
    });
    return marker ? { depth: shownDepth, marker } : undefined;
  }

  private styleName(properties: Element | undefined): string {
    const id = setting(properties, 'pStyle');
    return setting(this.styles.get(id), 'name') ?? id ?? '';
  }

  /** A setting of the paragraph, or else of its style or one that this is based on. */
  private inherited(properties: Element | undefined, ...path: string[]): string | undefined {
    let value = setting(properties, ...path);
    const seen = new Set<Element>();
    let style = this.styles.get(setting(properties, 'pStyle'));
    for (; value === undefined && style && !seen.has(style); style = this.styles.get(setting(style, 'basedOn'))) {
      seen.add(style);
      value = setting(style, 'pPr', ...path);
    }
    return value;
  }
}
