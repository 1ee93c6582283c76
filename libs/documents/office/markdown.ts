export const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();

export const heading = (level: number, text: string): string =>
  text.trim() && `${'#'.repeat(Math.min(Math.max(level, 1), 6))} ${oneLine(text)}`;

/** `depth` counts from 0. */
export const listItem = (depth: number, marker: string, text: string): string =>
  text.trim() && `${'    '.repeat(Math.min(Math.max(depth, 0), 9))}${marker} ${text.trim()}`;

export const link = (text: string, address: string | undefined): string =>
  address && !address.startsWith('#') && text.trim() && text !== address ? `[${text}](${address})` : text;

/** A picture is known only by the description that its author gave it. */
export const picture = (description = ''): string =>
  description.trim() ? `[Image: ${oneLine(description)}]` : '[Image]';

export const chartTitle = (titles: string[]): string => `Chart: ${titles.filter(Boolean).join('; ') || 'no title'}`;

export const comment = (author: string | undefined, text: string): string =>
  `Comment${author?.trim() ? ` by ${author}` : ''}: ${oneLine(text)}`;

/** A cell's own bars and line breaks must not end the cell or the row. */
const tableRow = (cells: string[]): string =>
  `| ${cells
    .map((cell) =>
      cell
        .trim()
        .replaceAll('|', '\\|')
        .replace(/[\r\n]+/g, '<br>'),
    )
    .join(' | ')} |`;

/** The first row is the header, and is made as wide as the widest row. */
export function table(rows: string[][]): string {
  if (!rows.some((row) => row.some((cell) => cell.trim()))) return '';
  const [first = [], ...others] = rows;
  const width = rows.reduce((widest, row) => Math.max(widest, row.length), 0);
  const header = Array.from({ length: width }, (_, column) => first[column] ?? '');
  return [header, header.map(() => '---'), ...others].map(tableRow).join('\n');
}

const isListItem = (block = ''): boolean => /^ *(-|[\w.]{1,12}[.)]) /.test(block);

/** Joins blocks with an empty line between them, except between the items of a list. Empty blocks are dropped. */
export const joinBlocks = (blocks: string[]): string =>
  blocks
    .filter((block) => block.trim())
    .map((block, at, all) =>
      at === 0 ? block : `${isListItem(block) && isListItem(all[at - 1]) ? '\n' : '\n\n'}${block}`,
    )
    .join('');

/** What a presentation's slide shows, and what its speaker has beside it. */
export interface Slide {
  title: string;
  isHidden: boolean;
  blocks: string[];
  notes: string[];
}

export function slide(number: number, { title, isHidden, blocks, notes }: Slide): string {
  const spoken = joinBlocks(notes);
  return joinBlocks([
    heading(2, `Slide ${number}${isHidden ? ' (hidden)' : ''}${title.trim() && `: ${title}`}`),
    ...blocks,
    spoken && `### Speaker notes\n\n${spoken}`,
  ]);
}

export const TRACKED_CHANGES = '[The document has tracked changes. It is shown with all of them accepted.]';
