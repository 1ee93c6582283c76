import type { Link, Nodes, Paragraph, RootContent, Table } from 'mdast';
import { toString as textOf } from 'mdast-util-to-string';
import type { Doc } from '../channel.js';
import { paragraph } from './build.js';

/** A tree laid along one string, so that a page is a range of offsets. */
export interface Tape {
  /** The tree's text, with one placeholder for each thing that is never cut: a link, a table row, a rule. */
  text: string;
  /** The tree between two offsets, inside copies of the lists, quotes, styles and fences that it was in. */
  slice(from: number, to: number): Doc;
  /** Where blocks start in a range, in order, and how deep in the tree they are. */
  seams(from: number, to: number): Seam[];
}

export interface Seam {
  at: number;
  depth: number;
}

/** The share of one message that a tree takes. */
export type Fill = (doc: Doc) => number;

interface Piece<Node extends Nodes = RootContent> {
  node: Node;
  start: number;
  end: number;
  parts: Piece[];
}

const PLACEHOLDER = '\ufffc';
/** What is never cut must fit a message with room for a longer list number. */
const MAX_UNCUT_FILL = 0.98;
const MAX_HEADER_FILL = 0.5;

/** A link or table row that no message could hold becomes text, which can be cut. */
export function tapeOf(doc: Doc, fill: Fill): Tape {
  let text = '';

  /** `alone` gives the page on which the node would stand by itself. */
  function lay<Node extends Nodes>(node: Node, alone: (node: Node) => Doc): Piece<Node> {
    const start = text.length;
    if (!('children' in node) || node.children.length === 0 || isUncut(node)) {
      text += 'value' in node ? node.value : PLACEHOLDER;
      return { node, start, end: text.length, parts: [] };
    }
    const around = (child: RootContent): Doc => alone({ ...node, children: [child] });
    const children = node.children.flatMap((child) => cuttable(child, (part) => fill(around(part))));
    // A header takes no room on the tape, since every slice of its table gets it.
    const parts = children.slice(node.type === 'table' ? 1 : 0).map((child) => lay(child, around));
    const laid = node.type === 'table' ? node : { ...node, children: parts.map((part) => part.node) };
    return { node: laid, start, end: text.length, parts };
  }

  const root = lay(doc, (page) => page);
  return { text, slice: (from, to) => slice(root, from, to), seams: (from, to) => seams(root, from, to, 0) };
}

const isUncut = (node: Nodes): boolean =>
  node.type === 'link' || node.type === 'tableRow' || (node.type === 'table' && node.children.length === 1);

function cuttable(node: RootContent, fill: (node: RootContent) => number): RootContent[] {
  if (node.type === 'link' && fill(node) > MAX_UNCUT_FILL) return linkAsText(node);
  if (node.type !== 'table') return [node];
  const header = node.children.slice(0, 1);
  const fits =
    fill({ ...node, children: header }) <= MAX_HEADER_FILL &&
    node.children.slice(1).every((row) => fill({ ...node, children: [...header, row] }) <= MAX_UNCUT_FILL);
  return fits ? [node] : rowsAsText(node);
}

function linkAsText({ url, children }: Link): RootContent[] {
  const label = textOf(children);
  return [{ type: 'text', value: label && label !== url ? `${label} (${url})` : url }];
}

const rowsAsText = (table: Table): Paragraph[] =>
  table.children.map((row) => ({
    type: 'paragraph',
    children: row.children.flatMap((cell, column) => [...(column ? paragraph(' | ').children : []), ...cell.children]),
  }));

function slice<Node extends Nodes>(piece: Piece<Node>, from: number, to: number): Node {
  const { node, start, end, parts } = piece;
  if (from <= start && end <= to) return node;
  if ('value' in node) return { ...node, value: node.value.slice(Math.max(0, from - start), to - start) };
  const [first, last] = overlap(parts, from, to);
  const children = parts.slice(first, last).map((part) => slice(part, from, to));
  if (node.type === 'table') return { ...node, children: [...node.children.slice(0, 1), ...children] };
  if (node.type === 'list' && node.ordered) return { ...node, start: (node.start ?? 1) + first, children };
  if (node.type === 'listItem' && from > start) return { ...node, data: { continued: true }, children };
  return { ...node, children };
}

function seams({ node, parts }: Piece<Nodes>, from: number, to: number, depth: number): Seam[] {
  if (node.type === 'paragraph' || node.type === 'heading') return [];
  return parts.slice(...overlap(parts, from, to + 1)).flatMap((part, index, near) => {
    // A heading stays with what it heads.
    const seam = index > 0 && near[index - 1]?.node.type !== 'heading' ? [{ at: part.start, depth }] : [];
    return [...seam, ...seams(part, from, to, depth + 1)];
  });
}

/** The range of indexes of the parts that lie between two offsets. */
function overlap(parts: Piece[], from: number, to: number): [number, number] {
  const count = (holds: (part: Piece) => boolean): number =>
    lastPassing(0, parts.length, (length) => {
      const part = parts[length - 1];
      return part !== undefined && holds(part);
    });
  return [count(({ end }) => end <= from), count(({ start }) => start < to)];
}

/** Bisects for the highest number that passes, taking it that `low` does. */
export function lastPassing(low: number, high: number, passes: (value: number) => boolean): number {
  if (low >= high) return low;
  const middle = Math.ceil((low + high) / 2);
  return passes(middle) ? lastPassing(middle, high, passes) : lastPassing(low, middle - 1, passes);
}
