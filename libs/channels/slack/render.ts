import type { KnownBlock } from '@slack/web-api';
import type { Doc } from '../channel.js';
import { plainText } from '../markdown/plain.js';

export const escapeText = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

export function render(doc: Doc): { blocks: KnownBlock[]; text: string } {
  const text = plainText(doc);
  return {
    blocks: [{ type: 'rich_text', elements: [{ type: 'rich_text_section', elements: [{ type: 'text', text }] }] }],
    text: escapeText(text),
  };
}
