import type { KnownBlock, RichTextBlockElement, RichTextLink, RichTextList, RichTextText } from '@slack/web-api';
import { head } from '../../core/text.js';
import { type Block, gapBefore, lead, type TextBlock } from '../markdown/blocks.js';
import type { Span } from '../markdown/spans.js';

// Rich text is the one form in which Slack reads no markup, so nothing in it can ping and code needs no escaping.

const NOTIFICATION_LENGTH = 200;

/** The SDK's type lacks `offset`, which is the count of the items that came before. */
type List = RichTextList & { offset?: number };
type Element = Exclude<RichTextBlockElement, RichTextList> | List;

/** For the fields in which Slack acts on `<…>`. */
export const escapeText = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** A page is a single block. `text` is shown only in notifications. */
export function render(blocks: Block[]): { blocks: KnownBlock[]; text: string } {
  const elements: Element[] = [];
  for (const block of blocks) add(elements, block);
  return { blocks: elements.length > 0 ? [{ type: 'rich_text', elements }] : [], text: notification(blocks) };
}

function add(elements: Element[], block: Block): void {
  if (block.kind === 'code') {
    elements.push({ type: 'rich_text_preformatted', elements: [inline({ text: block.text })], ...border(block) });
  } else if (block.marker === undefined) addText(elements, block);
  else addItem(elements, block);
}

function addText(elements: Element[], block: TextBlock): void {
  const last = elements.at(-1);
  const type = block.quoted ? 'rich_text_quote' : 'rich_text_section';
  const after = (gap: string): (RichTextText | RichTextLink)[] =>
    [{ text: gap }, ...block.spans].filter(({ text }) => text).map(inline);
  if (block.marker === undefined && last?.type === 'rich_text_list' && last.indent === block.depth - 1) {
    last.elements.at(-1)?.elements.push(...after('\n'));
  } else if (last?.type === type) last.elements.push(...after(gapBefore(block) + lead(block)));
  else
    elements.push({
      type,
      elements: after((last?.type === 'rich_text_list' && !block.quoted ? '\n' : '') + lead(block)),
    });
}

function addItem(elements: Element[], block: TextBlock): void {
  const { marker, depth, spans } = block;
  const item = { type: 'rich_text_section' as const, elements: spans.map(inline) };
  const style = marker === 'bullet' ? 'bullet' : 'ordered';
  const offset = typeof marker === 'number' ? marker - 1 : 0;
  const last = elements.at(-1);
  // Slack's lists cannot count from zero.
  if (offset < 0) addText(elements, block);
  else if (
    last?.type === 'rich_text_list' &&
    last.style === style &&
    last.indent === depth - 1 &&
    last.border === border(block).border &&
    (style === 'bullet' || (last.offset ?? 0) + last.elements.length === offset)
  ) {
    last.elements.push(item);
  } else {
    const numbering = offset > 0 && { offset };
    elements.push({
      type: 'rich_text_list',
      style,
      indent: depth - 1,
      ...numbering,
      ...border(block),
      elements: [item],
    });
  }
}

const border = ({ quoted }: Block): { border?: 1 } => (quoted ? { border: 1 } : {});

function inline({ text, url, ...style }: Span): RichTextText | RichTextLink {
  const styled = Object.keys(style).length > 0 && { style };
  return url ? { type: 'link', url, ...(text !== url && { text }), ...styled } : { type: 'text', text, ...styled };
}

function notification(blocks: Block[]): string {
  const whole = blocks
    .map((block) => (block.kind === 'code' ? block.text : block.spans.map(({ text }) => text).join('')))
    .join('\n')
    .trim();
  return escapeText(whole.length > NOTIFICATION_LENGTH ? `${head(whole, NOTIFICATION_LENGTH)}…` : whole);
}
