import { blocksOf } from '../../../libs/channels/formatter/format.js';
import { gapBefore, lead } from '../../../libs/channels/markdown/blocks.js';
import { type Span, spelledOut } from '../../../libs/channels/markdown/spans.js';
import { mapYielding } from '../../../libs/core/yielding.js';
import { inert } from '../output.js';
import { type Paint, unstyled } from './paint.js';

function styled(span: Span, paint: Paint): string {
  const styles = [
    span.bold && ('bold' as const),
    span.italic && ('italic' as const),
    span.strike && ('strikethrough' as const),
    span.code && ('cyan' as const),
    span.url !== undefined && ('underline' as const),
  ];
  return styles.reduce((text, style) => (style ? paint(style, text) : text), inert(spelledOut(span)));
}

/** Only the styles are escape sequences. Any in the text itself are spelled out, and a link shows where it leads. */
export async function renderMarkdown(text: string, paint: Paint): Promise<string> {
  // With no style to stand for them, the marks stay.
  if (paint === unstyled) return inert(text);
  const blocks = await mapYielding(await blocksOf(text), (block, position) => {
    const body =
      block.kind === 'code'
        ? paint('cyan', inert(block.text))
        : lead(block) + block.spans.map((span) => styled(span, paint)).join('');
    return (position > 0 ? gapBefore(block) : '') + (block.quoted ? body.replace(/^/gm, paint('dim', '│ ')) : body);
  });
  return blocks.join('');
}
