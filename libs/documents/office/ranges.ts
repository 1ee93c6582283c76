import { clip } from '../../core/text.js';
import { type Range, UnreadableDocument } from '../reading.js';

/** A line with its line break. A longer one counts as several, so that a range can reach every part of it. */
const LINE = /[^\n]{1,2000}(?:\n|$)|[^\n]{1,2000} |[^\n]{1,2000}|\n/gu;

/** Refuses a range that selects nothing of `count` lines, slides or rows. */
export function checkRange({ from = 1, to = Number.POSITIVE_INFINITY }: Range, count: number, unit: string): void {
  if (to < from) throw new UnreadableDocument(`The range is empty: it ends at ${to}, before its start at ${from}.`);
  if (from > Math.max(count, 1))
    throw new UnreadableDocument(`There is no ${unit} ${from}: the last is ${unit} ${count}.`);
}

function show(pieces: string[], unit: 'line' | 'slide', range: Range, maxCharacters: number): string {
  checkRange(range, pieces.length, unit);
  const from = Math.max(range.from ?? 1, 1);
  let text = '';
  let last = from - 1;
  for (const piece of pieces.slice(from - 1, range.to)) {
    if (last >= from && text.length + piece.length > maxCharacters) break;
    text += piece;
    last++;
  }
  text = clip(text.trimEnd(), maxCharacters);
  if (from === 1 && last === pieces.length) return text || '[The file holds no text.]';
  const readOn = last < pieces.length ? ` Read on with from: ${last + 1}.` : '';
  return `${text}\n\n[${unit === 'line' ? 'Lines' : 'Slides'} ${from} to ${last} of ${pieces.length}.${readOn}]`;
}

/** A text document has no pages until it is printed, so it is read by the lines of its Markdown. */
export const showLines = (markdown: string, range: Range, maxCharacters: number): string =>
  show(markdown.match(LINE) ?? [], 'line', range, maxCharacters);

export const showSlides = (slides: string[], range: Range, maxCharacters: number): string =>
  show(
    slides.map((slide) => `${slide}\n\n`),
    'slide',
    range,
    maxCharacters,
  );
