import { htmlText } from '../html.js';
import { joinBlocks, oneLine } from './markdown.js';

const SHORT_TEXT_CHARACTERS = 300;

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

/** Some senders put only "view this in a browser" in the plain text. If the HTML says far more, both are given. */
function bodyOf(text = '', html = ''): string {
  const plain = text.trim().replaceAll('\r\n', '\n');
  const rich = plain.length < SHORT_TEXT_CHARACTERS ? htmlText(html, undefined) : '';
  return joinBlocks([plain, rich.length > plain.length * 2 ? rich : '']);
}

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
    bodyOf(text, html),
    ...attached.map((each) => `## Attached message\n\n${emailMarkdown(each)}`),
  ]);
}
