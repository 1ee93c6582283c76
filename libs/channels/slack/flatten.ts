import type { Block } from './blocks.js';
import type { Message, MessageAttachment } from './wire.js';

/** Padded, so that one text includes another only as whole words, whatever their formatting. */
const wordsOf = (markup: string): string => ` ${markup.replace(/[\s*_~`|•]+/g, ' ').trim()} `;

const isRichText = ({ type }: Block): boolean => type === 'rich_text';

/** A `text` and its blocks as one piece of markup, in which neither repeats the other. */
export function flatten(text = '', blocks: Block[] = []): string {
  // Slack sends a text as rich text too. A text that is far shorter than that is only its notification.
  const shown = blocks.filter((block) => block.markup && (!isRichText(block) || block.markup.length > 2 * text.length));
  if (shown.length === 0) return text;
  const pieces = shown.map(({ markup }) => markup);
  const all = pieces.join('\n');
  const said = wordsOf(text);
  if (!text || shown.some(isRichText) || wordsOf(all).includes(said)) return all;
  return [text, ...pieces.filter((markup) => !said.includes(wordsOf(markup)))].join('\n');
}

export function flattenAttachment({ text, fallback, blocks = [], message_blocks = [] }: MessageAttachment): string {
  const original = message_blocks.flatMap(({ message }) => message.blocks);
  const more = blocks.filter(({ markup }) => !original.some((block) => block.markup === markup));
  return flatten(text, [...original, ...more]) || fallback || '';
}

export const isShared = ({ is_share, is_msg_unfurl }: MessageAttachment): boolean => Boolean(is_share || is_msg_unfurl);

/** The tables that a message's author put in it. Slack leaves them out of `text`, and attaches a pasted one. */
export function tablesIn({ blocks = [], attachments = [] }: Message): string[] {
  const own = attachments.filter((each) => !isShared(each) && !each.is_app_unfurl);
  return [...blocks, ...own.flatMap((each) => each.blocks ?? [])].flatMap(({ type, markup }) =>
    type === 'table' ? markup : [],
  );
}
