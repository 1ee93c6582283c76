import type { PhrasingContent } from 'mdast';
import { toString as textOf } from 'mdast-util-to-string';
import { bareUrls, isLive } from './urls.js';

export interface Style {
  bold?: boolean;
  italic?: boolean;
  strike?: boolean;
  code?: boolean;
  /** Always http, https or mailto. */
  url?: string;
}

/** A run of text in one style. It is never empty. */
export interface Span extends Style {
  text: string;
}

const STYLES = ['bold', 'italic', 'strike', 'code', 'url'] as const;

/** Flattens inline nodes. A link is always a single span, and so is a URL that was written in the text. */
export function spansOf(nodes: PhrasingContent[], style: Style = {}): Span[] {
  const joined: Span[] = [];
  for (const span of nodes.flatMap((node) => flatten(node, style))) {
    const last = joined.at(-1);
    if (last && !span.url && STYLES.every((key) => last[key] === span[key])) last.text += span.text;
    else if (span.text) joined.push(span);
  }
  return joined.flatMap((span) => linkUrls({ ...span, text: printable(span.text) }));
}

/** Whether a link's text already says where it leads. */
export const showsUrl = ({ text, url }: Span): boolean =>
  [text, `mailto:${text}`, `http://${text}`].includes(url ?? '');

/** A span where links cannot have labels. */
export const spelledOut = (span: Span): string =>
  span.url && !showsUrl(span) ? `${span.text} (${span.url})` : span.text;

/** Text that is struck out, where that style cannot be shown. It would otherwise read as if it still held. */
export const struckOut = (text: string): string => `~~${text}~~`;

/** A span where there are no styles. */
export const unstyled = (span: Span): string => (span.strike ? struckOut(spelledOut(span)) : spelledOut(span));

export const isVisible = (text: string): boolean => /[^\s\p{Default_Ignorable_Code_Point}]/u.test(text);

/** Messengers drop or refuse control characters and half characters, so they are shown by their symbols, as in ␀. */
export function printable(text: string): string {
  return text
    .toWellFormed()
    .replace(/\r\n?/g, '\n')
    .replace(/[^\t\n -\uffff]/g, (control) => String.fromCharCode(0x2400 + control.charCodeAt(0)));
}

function flatten(node: PhrasingContent, style: Style): Span[] {
  const within = (children: PhrasingContent[], added: Style): Span[] =>
    children.flatMap((child) => flatten(child, { ...style, ...added }));
  switch (node.type) {
    case 'strong':
      return within(node.children, { bold: true });
    case 'emphasis':
      return within(node.children, { italic: true });
    case 'delete':
      return within(node.children, { strike: true });
    case 'inlineCode':
      return [{ ...style, code: true, text: node.value }];
    case 'break':
      return [{ ...style, text: '\n' }];
    case 'link':
    case 'image': {
      const { url } = node;
      const label = textOf(node);
      const text = isVisible(label) ? label : url;
      return [isLive(url) ? { ...style, text, url } : { ...style, text: spelledOut({ text, url }) }];
    }
    default:
      return [{ ...style, text: textOf(node) }];
  }
}

function linkUrls(span: Span): Span[] {
  if (span.code || span.url) return [span];
  const spans: Span[] = [];
  let from = 0;
  for (const { url, at } of bareUrls(span.text)) {
    spans.push({ ...span, text: span.text.slice(from, at) }, { ...span, text: url, url });
    from = at + url.length;
  }
  return [...spans, { ...span, text: span.text.slice(from) }].filter(({ text }) => text);
}
