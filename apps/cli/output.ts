import stringWidth from 'string-width';

/** Keeps a text from moving the cursor, or from sending the terminal any other command. */
export const inert = (text: string): string =>
  text.replace(
    /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu,
    (each) => `⟨U+${each.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}⟩`,
  );

/** Prints a value as JSON, or else as text for a person. */
export function show<T>({ json }: { json?: boolean }, value: T, asText: (value: T) => string): void {
  console.log(json ? JSON.stringify(value, null, 2) : inert(asText(value)));
}

export function table(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map((cell) => inert(cell.replace(/\s+/g, ' '))));
  const widths: number[] = [];
  for (const row of cells)
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, stringWidth(cell));
  const pad = (cell: string, at: number): string => cell + ' '.repeat((widths[at] ?? 0) - stringWidth(cell));
  return cells.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

/** A time in UTC, to the second. */
export const when = (at: Date): string => at.toISOString().slice(0, 19).replace('T', ' ');
