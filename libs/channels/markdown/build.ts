import type { BlockContent, Code, Paragraph, PhrasingContent, Strong } from 'mdast';
import type { Doc } from '../channel.js';

// Agate's own messages are built as trees, so a string put into one stays text whatever it holds.

type Inline = string | PhrasingContent;

const inline = (item: Inline): PhrasingContent => (typeof item === 'string' ? { type: 'text', value: item } : item);

export const doc = (...children: BlockContent[]): Doc => ({ type: 'root', children });
export const paragraph = (...items: Inline[]): Paragraph => ({ type: 'paragraph', children: items.map(inline) });
export const strong = (...items: Inline[]): Strong => ({ type: 'strong', children: items.map(inline) });
export const code = (value: string): Code => ({ type: 'code', value });
export const plainDoc = (text: string): Doc => doc(paragraph(text));
