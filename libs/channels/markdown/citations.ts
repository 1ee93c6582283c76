import type { Nodes, PhrasingContent, RootContent } from 'mdast';
import { toString as textOf } from 'mdast-util-to-string';
import { describePassage, type Reference } from '../../core/passage.js';
import type { Doc } from '../channel.js';
import { paragraph, strong } from './build.js';

// An answer cites a passage with a mark such as [S3]. Models also write [S1, S2], [S1-S3], [^S1] and 【S1】.
// A small letter makes no mark, or `pip install fsspec[s3]` would hold one.

const NUMBERS = String.raw`\^?S\d{1,9}(?:\s?[,;，、\-–]\s?S?\d{1,9}){0,50}`;
const MARKS = new RegExp(String.raw`[[【]\s?(${NUMBERS})\s?[\]】]`, 'g');
/** `[S1][S2]` is read as `[S1, S2]`, so that a footnote which the two share is shown once. */
const RUNS_OF_MARKS = new RegExp(`(?:${MARKS.source})+`, 'g');
/** `[S1](url)` parses as a link. It counts as a mark, so that a citation never leads where the model chooses. */
const LINK_LABEL = new RegExp(String.raw`^\[?(${NUMBERS})\]?$`);
/** In Markdown as it was typed: code, or else a mark with the space before it and any address after it. */
const CODE_OR_MARK = new RegExp(
  String.raw`(?<!\x60)(\x60{1,16})[^\x60][\s\S]*?\1| ?${MARKS.source}(?:\(\w+:[^\s()]*\))?`,
  'g',
);
/** A wider range stands only for its two ends. */
const WIDEST_RANGE = 50;

function numbersIn(marks: string): number[] {
  return [...marks.matchAll(/(\d+)(?:\s?[-–]\s?S?(\d+))?/g)].flatMap(([, first, last = first]) => {
    const [from, to] = [Number(first), Number(last)];
    const isRange = to >= from && to - from <= WIDEST_RANGE;
    return isRange ? Array.from({ length: to - from + 1 }, (_, step) => from + step) : [from, to];
  });
}

/** What is to stand in the place of a mark. Without it, the mark stays as it was typed. */
type Replace = (numbers: number[]) => PhrasingContent[] | undefined;

const text = (value: string): PhrasingContent => ({ type: 'text', value });

/** Code holds no marks. */
function replaceMarks(node: RootContent, replace: Replace): RootContent[] {
  if (node.type === 'link') {
    const label = textOf(node);
    const [, marks] = LINK_LABEL.exec(label) ?? [];
    if (marks) return replace(numbersIn(marks)) ?? [node];
    // A link with a mark among its words loses its address too.
    return label.match(MARKS) ? node.children.flatMap((child) => replaceMarks(child, replace)) : [node];
  }
  if (node.type !== 'text') return [withChildren(node, replace)];
  const nodes: RootContent[] = [];
  let from = 0;
  for (const { 0: typed, index } of node.value.matchAll(RUNS_OF_MARKS)) {
    nodes.push(text(node.value.slice(from, index)), ...(replace(numbersIn(typed)) ?? [text(typed)]));
    from = index + typed.length;
  }
  return [...nodes, text(node.value.slice(from))];
}

const withChildren = <Node extends Nodes>(node: Node, replace: Replace): Node =>
  'children' in node ? { ...node, children: node.children.flatMap((child) => replaceMarks(child, replace)) } : node;

/** The numbers that an answer cites, in the order of their first use. */
export function marksIn(doc: Doc): number[] {
  const found = new Set<number>();
  withChildren(doc, (numbers) => {
    for (const number of numbers) found.add(number);
    return undefined;
  });
  return [...found];
}

/** A text that is to be read apart from its conversation, where the marks of these sources would mean nothing. */
export function withoutMarks(markdown: string, sources: readonly Reference[]): string {
  const known = new Set(sources.map(({ number }) => number));
  return markdown.replace(CODE_OR_MARK, (typed, _fence, marks?: string) =>
    marks && numbersIn(marks).every((number) => known.has(number)) ? '' : typed,
  );
}

/** Keeps what looks like a mark in a document from being taken for one. */
export const disarmMarks = (document: string): string => document.replace(MARKS, '($1)');

const linked = (label: string, url: string | undefined): PhrasingContent =>
  url ? { type: 'link', url, children: [text(label)] } : text(label);

/**
 * Turns each mark into a footnote that links to its source, and lists the sources at the end. Footnotes count from 1 in
 * each answer, and passages that a reader would find at the same place share one.
 */
export function withSources(doc: Doc, sources: readonly Reference[]): Doc {
  if (sources.length === 0) return doc;
  const byNumber = new Map(sources.map((source) => [source.number, source]));
  const footnotes = new Map<string, { position: number; source: Reference }>();
  function footnoteOf(source: Reference): { position: number; source: Reference } {
    const place = JSON.stringify([source.source, describePassage(source)]);
    const footnote = footnotes.get(place) ?? { position: footnotes.size + 1, source };
    footnotes.set(place, footnote);
    return footnote;
  }

  const cited = withChildren(doc, (numbers) => {
    const found = numbers.flatMap((number) => byNumber.get(number) ?? []);
    if (found.length < numbers.length) return undefined;
    return [...new Set(found.map(footnoteOf))].map(({ position, source }) => linked(`[${position}]`, source.url));
  });
  const lines = [...footnotes.values()].flatMap(({ position, source }) => [
    `\n[${position}] `,
    linked(describePassage(source), source.url),
  ]);
  return lines.length > 0 ? { ...cited, children: [...cited.children, paragraph(strong('Sources'), ...lines)] } : doc;
}
