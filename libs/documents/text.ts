import { isUtf8 } from 'node:buffer';
import { setImmediate } from 'node:timers/promises';
import { type Extent, type Source, UnreadableDocument } from './reading.js';

/** Viewers allow a BOM and blank lines before the header, and some servers put them there. */
export const isPdf = (data: Buffer): boolean => /^\s*%PDF-/.test(data.toString('utf8', 0, 1024));

export const isUtf8Text = (data: Buffer): boolean => !data.includes(0) && !isPdf(data) && isUtf8(data);

/** The lines of a text, without their ends. */
export function linesOf(text: string): string[] {
  const lines = text.split(/\r\n?|\n/);
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

const BATCH_CHARACTERS = 64 * 1024;

/** The same lines, some thousands at a time. The event loop turns between batches. */
export async function* linesInBatches(text: string): AsyncGenerator<string[]> {
  const lineEnd = /\r\n?|\n/g;
  for (let from = 0; from < text.length; ) {
    if (from > 0) await setImmediate();
    lineEnd.lastIndex = from + BATCH_CHARACTERS;
    const to = lineEnd.test(text) ? lineEnd.lastIndex : text.length;
    yield linesOf(text.slice(from, to));
    from = to;
  }
}

/** The line that ends a reading of part of a file. It says what was shown, and how to get the rest. */
export const rangeNote = (unit: 'Lines' | 'Pages', from: number, last: number, total: number): string =>
  `[${unit} ${from} to ${last} of ${total}.${last < total ? ` Read on with from: ${last + 1}.` : ''}]`;

export async function readLines(
  text: string,
  { range: { from = 1, to = Infinity }, maxCharacters }: Extent,
): Promise<string> {
  const shown: string[] = [];
  let room = maxCharacters;
  let total = 0;
  for await (const lines of linesInBatches(text)) {
    for (const line of lines) {
      if (++total < from || total > to || room < 0) continue;
      room -= line.length + 1;
      if (room >= 0 || shown.length === 0) shown.push(line);
    }
  }
  if (total === 0) return '[The file is empty.]';
  if (from > total) throw new UnreadableDocument(`The file ends at line ${total}.`);
  if (shown.length < total) shown.push(rangeNote('Lines', from, from + shown.length - 1, total));
  return shown.join('\n');
}

/** Whether a text is read as a web page. A file on disk is not, since its markup may be what is asked about. */
export const isHtml = (text: string, { contentType = '', url }: Source): boolean =>
  /html/i.test(contentType) || (url !== undefined && /^\s*<(!doctype )?html/i.test(text));
