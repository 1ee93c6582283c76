// Finds the blocks of a text, a line at a time. A full Markdown parser takes seconds for a large file, in one piece.

export type Block =
  | { kind: 'heading'; level: number; title: string }
  /** Lines that belong together. If they have to be split, each piece gets the lines of `before` and `after`. */
  | { kind: 'text'; lines: string[]; before: string[]; after: string[] };

const MAX_HEADING_LINE = 500;
const HEADING = /^ {0,3}(#{1,6})[ \t]+(\S.*)/;
const UNDERLINE = /^ {0,3}(={3,}|-{3,})[ \t]*$/;
const FENCE = /^[ \t]*(`{3,}(?=[^`]*$)|~{3,}(?!~))/;
const LIST_ITEM = /^\s*([-*+>|]|\d+[.)])\s/;

const isBlank = (line: string): boolean => line.trim() === '';
const isTableRule = (line = ''): boolean => /^[\s|:-]+$/.test(line) && line.includes('|') && line.includes('-');

export const textBlock = (lines: string[], before: string[] = [], after: string[] = []): Block => ({
  kind: 'text',
  lines,
  before,
  after,
});

/** A heading's words, without its closing hashes, its anchor and its marks. */
const titleOf = (written: string): string =>
  written
    .trim()
    .replace(/\s+#+$|\s*\{#[^}]*\}$|\s*¶$/, '')
    .replace(/!?\[([^\]]*)\]\([^)]*\)/g, '$1')
    .replace(/\*\*|`/g, '');

function headingAt(lines: string[], at: number): { block: Block; lines: number } | undefined {
  const line = lines[at] ?? '';
  if (line.length > MAX_HEADING_LINE) return undefined;
  const [, hashes, written = ''] = HEADING.exec(line) ?? [];
  if (hashes) return { block: { kind: 'heading', level: hashes.length, title: titleOf(written) }, lines: 1 };
  const underline = UNDERLINE.exec(lines[at + 1] ?? '')?.[1];
  if (!underline || LIST_ITEM.test(line) || UNDERLINE.test(line)) return undefined;
  return { block: { kind: 'heading', level: underline.startsWith('=') ? 1 : 2, title: titleOf(line) }, lines: 2 };
}

function endOf(lines: string[], from: number, ends: (line: string, at: number) => boolean): number {
  let at = from;
  while (at < lines.length && !ends(lines[at] ?? '', at)) at++;
  return at;
}

export function* markdownBlocks(lines: string[]): Generator<Block> {
  const startsTable = (at: number): boolean => (lines[at] ?? '').includes('|') && isTableRule(lines[at + 1]);
  const interrupts = (line: string): boolean => isBlank(line) || HEADING.test(line) || FENCE.test(line);
  for (let at = 0; at < lines.length; ) {
    const line = lines[at] ?? '';
    const fence = FENCE.exec(line)?.[1];
    const heading = fence || isBlank(line) ? undefined : headingAt(lines, at);
    if (isBlank(line)) at++;
    else if (heading) {
      yield heading.block;
      at += heading.lines;
    } else if (fence) {
      const end = endOf(lines, at + 1, (each) => each.trim().startsWith(fence) && /^(`+|~+)$/.test(each.trim()));
      yield textBlock(lines.slice(at + 1, end), [line], [lines[end] ?? fence]);
      at = end + 1;
    } else if (startsTable(at)) {
      const end = endOf(lines, at + 2, (each) => interrupts(each) || !each.includes('|'));
      // A sheet's own header is the row under its column letters.
      const body = Math.min(end, at + (/^\| ?Row ?\| ?[A-Z]{1,3} ?\|/.test(line) ? 3 : 2));
      yield textBlock(lines.slice(body, end), lines.slice(at, body));
      at = end;
    } else {
      const end = endOf(lines, at + 1, (each, index) => interrupts(each) || startsTable(index));
      yield textBlock(lines.slice(at, end));
      at = end;
    }
  }
}

/** For a text in which `#` starts no heading. */
export function* paragraphs(lines: string[]): Generator<Block> {
  for (let at = 0; at < lines.length; at++) {
    const end = endOf(lines, at, isBlank);
    if (end > at) yield textBlock(lines.slice(at, end));
    at = end;
  }
}

/** For comma-separated values and their like, whose first line names the columns. */
export function rows(lines: string[]): Block[] {
  const filled = lines.filter((line) => /[^\s,;]/.test(line) && !/^sep=.$/i.test(line));
  return filled.length > 0 ? [textBlock(filled.slice(1), filled.slice(0, 1))] : [];
}
