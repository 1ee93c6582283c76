import { convert } from 'html-to-text';
import { joinBlocks, oneLine } from './markdown.js';

export interface Email {
  /** The headers that a mail program shows, by their names. */
  headers: Record<string, string | undefined>;
  text?: string;
  html?: string;
  attachments: { name?: string; bytes?: number }[];
  /** The messages that are attached to this one. */
  attached: Email[];
}

export const mailbox = (name: string | undefined, address: string | undefined): string =>
  name && address && name !== address ? `${name} <${address}>` : address || name || '';

const htmlText = (html: string): string => convert(html, { wordwrap: false });

/** An email's headers, the names of its attachments, its text, and then the messages that are attached to it. */
export function emailMarkdown({ headers, text, html, attachments, attached }: Email): string {
  const files = attachments.map(
    ({ name, bytes }) => `${name || 'unnamed'}${bytes === undefined ? '' : ` (${bytes} bytes)`}`,
  );
  const lines = Object.entries({ ...headers, Attachments: files.join(', ') }).flatMap(([name, value]) =>
    value ? `${name}: ${oneLine(value)}` : [],
  );
  return joinBlocks([
    lines.join('\n'),
    (text?.trim() || htmlText(html ?? '')).replaceAll('\r\n', '\n'),
    ...attached.map((each) => `## Attached message\n\n${emailMarkdown(each)}`),
  ]);
}
