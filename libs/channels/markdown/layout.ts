import type { Heading, List, ListItem, Paragraph, PhrasingContent, RootContent } from 'mdast';
import { toString as textOf } from 'mdast-util-to-string';
import { memoized } from '../../core/memo.js';
import type { Doc } from '../channel.js';
import type { Block, CodeBlock, Place, TextBlock } from './blocks.js';
import { isVisible, printable, type Span, spansOf } from './spans.js';
import { tableText } from './table.js';

declare module 'mdast' {
  interface ListItemData {
    /** The item began on an earlier page, which showed its marker. */
    continued?: boolean;
    /** The number that it was written with. */
    number?: number;
  }
}

/** Deeper lists are indented no further. */
const MAX_LIST_DEPTH = 8;

export const isLanguage = (name: string): boolean => /^[\w+#.-]{1,32}$/.test(name);

/** Every block has something visible in it. */
export const layout = (doc: Doc): Block[] =>
  doc.children.flatMap((node) => blocksOf(node, { quoted: false, depth: 0 }));

function blocksOf(node: RootContent, place: Place): Block[] {
  switch (node.type) {
    case 'paragraph':
      return textBlock(spansIn(node), place);
    case 'heading':
      return textBlock(spansIn(node), place).map((block) => ({ ...block, heading: node.depth }));
    case 'blockquote':
      return node.children.flatMap((child) => blocksOf(child, { ...place, quoted: true }));
    case 'list':
      return listBlocks(node, place);
    case 'code':
      return codeBlock(printable(node.value).replace(/\n$/, ''), place, node.lang);
    case 'table':
      return codeBlock(tableText(node), place);
    case 'thematicBreak':
      return textBlock([{ text: '──────────' }], place);
    default:
      return textBlock(spansOf([literal(textOf(node))]), place);
  }
}

/** The search for a page's end lays the same paragraphs out many times. */
const spansIn = memoized((node: Paragraph | Heading): Span[] =>
  spansOf(node.children, node.type === 'heading' ? { bold: true } : {}),
);

const literal = (value: string): PhrasingContent => ({ type: 'text', value });

function textBlock(spans: Span[], { quoted, depth }: Place): TextBlock[] {
  const lastAt = spans.findLastIndex(({ text }) => isVisible(text));
  const last = spans[lastAt];
  if (!last) return [];
  return [
    { kind: 'text', quoted, depth, spans: spans.slice(0, lastAt).concat({ ...last, text: last.text.trimEnd() }) },
  ];
}

function codeBlock(text: string, place: Place, language?: string | null): CodeBlock[] {
  return isVisible(text)
    ? [{ ...place, kind: 'code', text, ...(language && isLanguage(language) && { language }) }]
    : [];
}

function listBlocks(list: List, place: Place): Block[] {
  const inside = { ...place, depth: Math.min(place.depth + 1, MAX_LIST_DEPTH) };
  const numberOf = (item: ListItem, index: number): number => item.data?.number ?? (list.start ?? 1) + index;
  return list.children
    .flatMap((item, index) => itemBlocks(item, list.ordered ? numberOf(item, index) : 'bullet', inside))
    .map((block, index) => ({ ...block, tight: index > 0 }));
}

function itemBlocks(item: ListItem, marker: 'bullet' | number, place: Place): Block[] {
  const blocks = item.children.flatMap((child) => blocksOf(child, place));
  if (item.data?.continued) return blocks;
  const [first, ...rest] = blocks;
  const box = typeof item.checked === 'boolean' ? [{ text: item.checked ? '☑ ' : '☐ ' }] : [];
  if (first?.kind === 'text' && first.marker === undefined && first.depth === place.depth) {
    return [{ ...first, marker, spans: [...box, ...first.spans] }, ...rest];
  }
  // With no text to stand before, the marker is text itself. The answer "42." is such an item.
  const alone = { text: marker === 'bullet' ? '• ' : `${marker}. ` };
  return [...textBlock([alone, ...box], { ...place, depth: place.depth - 1 }), ...blocks];
}
