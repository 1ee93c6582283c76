import type { AnyBlock } from '@slack/web-api';
import { head } from '../../core/text.js';
import type { Button, MessagePart } from '../channel.js';
import { layout } from '../markdown/layout.js';
import { plainText } from '../markdown/plain.js';
import { refusalOf } from './failures.js';
import { escapeText, render } from './render.js';

const MAX_SECTION = 3000;
const MAX_BUTTON_LABEL = 75;
const REFUSED_BLOCKS = ['invalid_blocks', 'invalid_blocks_format', 'msg_blocks_too_long', 'msg_too_long'];

/** With blocks, `text` shows only in notifications. */
export interface Content {
  text: string;
  blocks: AnyBlock[];
  mrkdwn: false;
}

/** Text that Slack shows as it is, and that pings nobody. */
export const literal = (text: string): Omit<Content, 'blocks'> => ({ text: escapeText(text), mrkdwn: false });

export const refusesBlocks = (error: unknown): boolean => REFUSED_BLOCKS.includes(refusalOf(error) ?? '');

function actions(buttons: Button[] = []): AnyBlock[] {
  const elements = buttons.map(({ label, data, style }, index) => ({
    type: 'button' as const,
    action_id: `button-${index}`,
    text: { type: 'plain_text' as const, text: head(label, MAX_BUTTON_LABEL) },
    value: data,
    style,
  }));
  return elements.length > 0 ? [{ type: 'actions', elements }] : [];
}

/** Cuts escaped text to a section's size: after a line where it can, and never inside an entity or a character. */
export function sectionTexts(escaped: string): string[] {
  const texts: string[] = [];
  for (let rest = escaped; rest; ) {
    const most = head(rest, MAX_SECTION);
    const lines = most.slice(0, most.lastIndexOf('\n') + 1);
    const text = most === rest ? most : lines.length > MAX_SECTION / 2 ? lines : most.replace(/&\w*$/, '');
    texts.push(text);
    rest = rest.slice(text.length);
  }
  return texts;
}

function plainContent({ doc, buttons = [] }: MessagePart): Content {
  const { text, mrkdwn } = literal(plainText(doc));
  const texts = sectionTexts(text);
  // Buttons hide `text`, and Slack refuses a long `text` in an edit and splits it in a post.
  if (buttons.length === 0 && texts.length <= 1) return { text, mrkdwn, blocks: [] };
  const sections = texts.map((piece): AnyBlock => ({ type: 'section', text: { type: 'plain_text', text: piece } }));
  return { text: texts[0] ?? '', mrkdwn, blocks: [...sections, ...actions(buttons)] };
}

/** Makes a call with a part's formatted content and, if Slack refuses that, with its plain text. */
export async function withContent<T>(part: MessagePart, call: (content: Content) => Promise<T>): Promise<T> {
  const { text, blocks } = render(layout(part.doc));
  try {
    return await call({ text, mrkdwn: false, blocks: [...blocks, ...actions(part.buttons)] });
  } catch (error) {
    if (!refusesBlocks(error)) throw error;
    return call(plainContent(part));
  }
}
