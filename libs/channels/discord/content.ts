import { ButtonStyle, ComponentType, MessageFlags } from 'discord.js';
import { head } from '../../core/text.js';
import type { Button, MessagePart } from '../channel.js';
import { layout } from '../markdown/layout.js';
import { plainText } from '../markdown/plain.js';
import { escapeText, MAX_CONTENT_LENGTH, render } from './render.js';

const MAX_LABEL_LENGTH = 80;

const STYLES = { primary: ButtonStyle.Primary, danger: ButtonStyle.Danger };

/** Part of everything the bot writes: it pings nobody and unfurls no link. */
export const QUIET = {
  allowed_mentions: { parse: [], replied_user: false },
  flags: MessageFlags.SuppressEmbeds,
};

export function buttonRows(buttons: Button[] = []): object[] {
  const components = buttons.map(({ label, data, style }) => ({
    type: ComponentType.Button,
    style: style ? STYLES[style] : ButtonStyle.Secondary,
    label: head(label, MAX_LABEL_LENGTH),
    custom_id: data,
  }));
  return components.length > 0 ? [{ type: ComponentType.ActionRow, components }] : [];
}

/** A part as Markdown, and as the plain text to send if that is refused. */
export function spellings({ doc }: MessagePart): [rich: string, plain: string] {
  const plain = plainText(doc);
  const escaped = escapeText(plain);
  return [render(layout(doc)), escaped.length <= MAX_CONTENT_LENGTH ? escaped : plain];
}

/** Text that shows as it was typed, cut into as many messages as it needs. */
export function literalPages(text: string, length = MAX_CONTENT_LENGTH): string[] {
  const whole = escapeText(text);
  if (whole.length <= length) return [whole];
  const half = head(text, Math.ceil(text.length / 2));
  const lineEnd = half.lastIndexOf('\n') + 1;
  const at = lineEnd > half.length / 2 ? lineEnd : half.length;
  return [...literalPages(text.slice(0, at), length), ...literalPages(text.slice(at), length)];
}
