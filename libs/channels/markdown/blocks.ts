import { type Span, unstyled } from './spans.js';

// No messenger nests blocks freely, so every renderer starts from the same flat list of them.

export interface Place {
  quoted: boolean;
  /** How many lists it is in. */
  depth: number;
}

interface Placed extends Place {
  /** It follows the block before it with no blank line between. */
  tight?: boolean;
}

export interface TextBlock extends Placed {
  kind: 'text';
  spans: Span[];
  /** The level of a heading, whose spans are bold. */
  heading?: number;
  /** Set on the first block of a list item. */
  marker?: 'bullet' | number;
}

export interface CodeBlock extends Placed {
  kind: 'code';
  text: string;
  language?: string;
}

export type Block = TextBlock | CodeBlock;

/** The indent and list marker of a block, where lists are written out as text. */
export function lead({ depth, marker }: TextBlock, bullet = '•'): string {
  if (marker === undefined) return '   '.repeat(depth);
  return `${'   '.repeat(depth - 1)}${marker === 'bullet' ? bullet : `${marker}.`} `;
}

export const gapBefore = (block: Block): string => (block.tight ? '\n' : '\n\n');

/** Joins blocks where a quote is written as `> ` before each line. */
export function joinBlocks(blocks: Block[], write: (block: Block) => string): string {
  return blocks
    .map((block, index) => {
      const text = block.quoted ? `> ${write(block).replaceAll('\n', '\n> ')}` : write(block);
      const previous = blocks[index - 1];
      if (!previous) return text;
      return (previous.quoted && block.quoted && !block.tight ? '\n> \n' : gapBefore(block)) + text;
    })
    .join('');
}

/** Blocks without markup, for when a messenger refuses it. The text is not escaped for any of them. */
export const unformatted = (blocks: Block[]): string =>
  joinBlocks(blocks, (block) =>
    block.kind === 'code' ? block.text : lead(block) + block.spans.map(unstyled).join(''),
  );
