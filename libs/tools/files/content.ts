import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { IMAGE_TYPES, type ImagePart } from '../../core/messages.js';
import { RESULT_CHARACTERS } from '../long-result.js';
import { said, ToolFailure, type ToolResult } from '../tool.js';

/** The strictest provider takes 5 MB of base64, and 8000 pixels a side. */
const IMAGE_BYTES = 3.5 * 1024 * 1024;
const IMAGE_PIXELS = 8000;
const PAGE_CHARACTERS = RESULT_CHARACTERS - 200;

const position = z.int().min(1).max(1e9).optional();
export const rangeArguments = { from: position, to: position };

/** Lines, or pages of a PDF. Both ends count, and the first is 1. */
export interface Range {
  from?: number;
  to?: number;
}

export const isPdf = (data: Buffer): boolean => data.toString('latin1', 0, 5) === '%PDF-';

export const isText = (data: Buffer): boolean => !data.includes(0) && !isPdf(data) && isUtf8(data);

/** The lines of a text, without a BOM or line ends. */
export function linesOf(data: Buffer): string[] {
  const lines = new TextDecoder().decode(data).split(/\r\n?|\n/);
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

function textRange(lines: string[], { from = 1, to = Infinity }: Range): string {
  if (lines.length === 0) return '[The file is empty.]';
  if (from > lines.length) throw new ToolFailure(`The file ends at line ${lines.length}.`);
  const shown: string[] = [];
  let room = PAGE_CHARACTERS;
  for (const line of lines.slice(from - 1, to)) {
    room -= line.length + 1;
    if (room < 0 && shown.length > 0) break;
    shown.push(line);
  }
  const last = from + shown.length - 1;
  const more = last < lines.length ? ` Read on with from: ${last + 1}.` : '';
  if (shown.length < lines.length) shown.push(`[Lines ${from} to ${last} of ${lines.length}.${more}]`);
  return shown.join('\n');
}

/** An image that a provider refuses would stay in the history and fail every later request. */
export async function imageOf(data: Buffer, mediaType: ImagePart['mediaType']): Promise<ImagePart> {
  const { imageSize } = await import('image-size');
  const size = await Promise.resolve(data)
    .then((bytes) => imageSize(bytes))
    .catch(() => undefined);
  if (!size?.width || !size.height) throw new ToolFailure('The image is damaged. Ask for another copy.');
  if (data.length > IMAGE_BYTES || Math.max(size.width, size.height) > IMAGE_PIXELS) {
    throw new ToolFailure(
      `The image is over the limit of 3.5 MiB or ${IMAGE_PIXELS} pixels a side. Use a smaller copy.`,
    );
  }
  return { type: 'image', mediaType, base64: data.toString('base64') };
}

/** Shows bytes to a model as what they are, whatever their name says. */
export async function present(data: Buffer, range: Range, signal: AbortSignal): Promise<ToolResult> {
  if ((range.to ?? Infinity) < (range.from ?? 1)) throw new ToolFailure('`to` cannot come before `from`.');
  if (isText(data)) return said(textRange(linesOf(data), range));
  if (isPdf(data)) {
    const { extractText } = await import('./documents/extract.js');
    return said(await extractText({ kind: 'pdf', data, from: range.from, to: range.to }, signal));
  }
  const { fileTypeFromBuffer } = await import('file-type');
  const found = await fileTypeFromBuffer(data).catch(() => undefined);
  const mediaType = IMAGE_TYPES.find((type) => type === found?.mime);
  if (mediaType) return { content: [await imageOf(data, mediaType)], isError: false };
  throw new ToolFailure(
    'This is not UTF-8 text, a PDF, or a PNG, JPEG, GIF or WebP image. Convert it to one of these, or ask for that.',
  );
}
