import { ToolFailure } from '../tool.js';

const LINE_END = /\r\n?|\n/g;

/** Where an offset into `text` with LF line ends lies in `text` itself. */
function unfolded(text: string, offset: number): number {
  let at = offset;
  for (let pair = text.indexOf('\r\n'); pair >= 0 && pair < at; pair = text.indexOf('\r\n', pair + 2)) at++;
  return at;
}

/** Replaces the one place where `old` stands. A model reads and writes LF, and the file keeps its own line ends. */
export function replaceOnce(text: string, old: string, replacement: string): string {
  const shown = text.replace(LINE_END, '\n');
  const wanted = old.replace(LINE_END, '\n');
  const at = shown.indexOf(wanted);
  if (at < 0) throw new ToolFailure('`old` is not in the file. Read the file, and copy the text exactly.');
  if (shown.includes(wanted, at + 1)) {
    throw new ToolFailure('`old` is in the file more than once. Include more of the text around it.');
  }
  const [lineEnd = '\n'] = /\r\n?|\n/.exec(text) ?? [];
  const before = text.slice(0, unfolded(text, at));
  return before + replacement.replace(LINE_END, lineEnd) + text.slice(unfolded(text, at + wanted.length));
}
