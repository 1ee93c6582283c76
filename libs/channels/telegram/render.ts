import type { MessageEntity } from 'grammy/types';
import { type Block, gapBefore, lead, unformatted } from '../markdown/blocks.js';
import { type Span, spelledOut, struckOut } from '../markdown/spans.js';

/** What Telegram makes live by itself anywhere but in code or a link: `@username`, `/command` and `tg:` addresses. */
const TRIGGER = /(?<![\p{L}\p{N}_])(?:@\w{2,}|(?<![/<>])\/\w+(?:@\w+)?(?![\w/])|[tT][gG]:\/\/[\w?=&/.%+-]+)/gu;
const URL_OR_MENTION = /https?:\/\/[!-~]+|(?<![\p{L}\p{N}_])@(?=\w{2})/giu;

interface Range {
  offset: number;
  length: number;
}

/** Entities need no escaping. They count UTF-16 units, as strings do, and are sorted with the outer one first. */
export function render(blocks: Block[]): { text: string; entities: MessageEntity[] } {
  let text = '';
  const entities: MessageEntity[] = [];
  const write = (piece: string): Range => {
    text += piece;
    return { offset: text.length - piece.length, length: piece.length };
  };

  let quote: MessageEntity | undefined;
  for (const block of blocks) {
    if (text) write(gapBefore(block));
    if (!block.quoted) quote = undefined;
    else if (!quote) {
      quote = { type: 'blockquote', offset: text.length, length: 0 };
      entities.push(quote);
    }
    if (block.kind === 'code') {
      entities.push({ type: 'pre', ...write(block.text), ...(block.language && { language: block.language }) });
    } else {
      write(lead(block));
      for (const span of defuse(block.spans.map(unlinkMail))) {
        entities.push(...entitiesOf(span, write(span.code && span.strike ? struckOut(span.text) : span.text)));
      }
    }
    if (quote) quote.length = text.length - quote.offset;
  }
  return { text, entities };
}

/** For when entities are refused. With no code to put it in, a mention gets a full-width @, which notifies nobody. */
export const renderPlain = (blocks: Block[]): string =>
  unformatted(blocks).replace(URL_OR_MENTION, (found) => (found === '@' ? '＠' : found));

/** Telegram takes no `mailto:` link, but finds an address in the text by itself. */
const unlinkMail = (span: Span): Span =>
  /^mailto:/i.test(span.url ?? '') ? { ...span, text: spelledOut(span), url: undefined } : span;

/** Sets triggers as code, where they read the same and do nothing. Telegram finds them across changes of style. */
function defuse(spans: Span[]): Span[] {
  const line = spans.map(({ text }) => text).join('');
  const inTrigger = new Uint8Array(line.length);
  for (const { 0: trigger, index } of line.matchAll(TRIGGER)) inTrigger.fill(1, index, index + trigger.length);
  let end = 0;
  return spans.flatMap((span) => {
    let from = end;
    end += span.text.length;
    if (span.code || span.url) return [span];
    const pieces: Span[] = [];
    for (let at = from + 1; at <= end; at++) {
      if (at < end && inTrigger[at] === inTrigger[from]) continue;
      pieces.push({ ...span, text: line.slice(from, at), code: inTrigger[from] === 1 });
      from = at;
    }
    return pieces;
  });
}

function entitiesOf(span: Span, range: Range): MessageEntity[] {
  // Code may not be in a style or hold one.
  if (span.code) return [{ type: 'code', ...range }];
  const entities: MessageEntity[] = span.url ? [{ type: 'text_link', url: span.url, ...range }] : [];
  if (span.bold) entities.push({ type: 'bold', ...range });
  if (span.italic) entities.push({ type: 'italic', ...range });
  if (span.strike) entities.push({ type: 'strikethrough', ...range });
  return entities;
}
