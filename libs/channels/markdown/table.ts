import type { AlignType, Table, TableCell } from 'mdast';
import stringWidth from 'string-width';
import { memoized } from '../../core/memo.js';
import { spansOf, unstyled } from './spans.js';

/** A wider cell overflows its column, so that one long cell does not pad every row. */
const MAX_COLUMN_WIDTH = 40;

interface Cell {
  text: string;
  width: number;
}

/** A table for a monospace font, padded by display width. */
export function tableText(table: Table): string {
  const rows = table.children.map((row) => row.children.map(measure));
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, { width }] of row.entries()) {
      widths[column] = Math.max(widths[column] ?? 1, Math.min(width, MAX_COLUMN_WIDTH));
    }
  }
  const [header, ...body] = rows.map((row) =>
    row
      .map((cell, column) => pad(cell, widths[column] ?? 0, table.align?.[column]))
      .join(' | ')
      .trimEnd(),
  );
  return [header, widths.map((width) => '-'.repeat(width)).join('-+-'), ...body].join('\n');
}

/** Measuring is slow outside ASCII, and the search for a page's end lays the same cells out many times. */
const measure = memoized((node: TableCell): Cell => {
  const text = spansOf(node.children)
    .map(unstyled)
    .join('')
    .replace(/[\t\n]/g, ' ');
  // The segmenter behind stringWidth slows down on long strings, and their exact width does not matter.
  return { text, width: stringWidth(text.slice(0, 16 * MAX_COLUMN_WIDTH)) };
});

function pad({ text, width }: Cell, columnWidth: number, align: AlignType | undefined): string {
  const spare = Math.max(0, columnWidth - width);
  const before = { left: 0, center: Math.floor(spare / 2), right: spare }[align ?? 'left'];
  return ' '.repeat(before) + text + ' '.repeat(spare - before);
}
