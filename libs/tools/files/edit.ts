import { mapYielding } from '../../core/yielding.js';
import { ToolFailure } from '../tool.js';

const LINE_END = /\r\n?|\n/g;
const [CR, LF] = [13, 10];
const PIECE_BYTES = 64 * 1024;

/** A file in pieces, none of which ends inside a CRLF. As Latin-1, each byte is one character. */
function* piecesOf(data: Buffer): Generator<string> {
  for (let from = 0; from < data.length; ) {
    let to = from + PIECE_BYTES;
    if (data[to - 1] === CR && data[to] === LF) to++;
    yield data.toString('latin1', from, to);
    from = to;
  }
}

/** Where an offset into `text` with LF line ends lies in `text` itself. */
function unfolded(text: string, offset: number): number {
  let at = offset;
  for (let pair = text.indexOf('\r\n'); pair >= 0 && pair < at; pair = text.indexOf('\r\n', pair + 2)) at++;
  return at;
}

/** A UTF-8 file with LF line ends, and the way from an offset in that back to the file. */
async function fold(data: Buffer): Promise<{ shown: Buffer; inFile(offset: number): number }> {
  if (!data.includes(CR)) return { shown: data, inFile: (offset) => offset };
  const shown = Buffer.alloc(data.length);
  const next = { inShown: 0, inFile: 0 };
  const starts = await mapYielding(piecesOf(data), (piece) => {
    const start = { ...next, bytes: piece.length };
    next.inShown += shown.write(piece.replace(/\r\n?/g, '\n'), next.inShown, 'latin1');
    next.inFile += piece.length;
    return start;
  });
  return {
    shown: shown.subarray(0, next.inShown),
    inFile(offset) {
      const { inShown = 0, inFile = 0, bytes = 0 } = starts.findLast((start) => start.inShown <= offset) ?? {};
      return inFile + unfolded(data.toString('latin1', inFile, inFile + bytes), offset - inShown);
    },
  };
}

function firstLineEnd(data: Buffer): string {
  const [cr, lf] = [data.indexOf(CR), data.indexOf(LF)];
  if (cr < 0 || (lf >= 0 && lf < cr)) return '\n';
  return lf === cr + 1 ? '\r\n' : '\r';
}

/** Replaces the one place where `old` stands. A model reads and writes LF, and the file keeps its own line ends. */
export async function replaceOnce(data: Buffer, old: string, replacement: string): Promise<Buffer> {
  const { shown, inFile } = await fold(data);
  const wanted = Buffer.from(old.replace(LINE_END, '\n'));
  const at = shown.indexOf(wanted);
  if (at < 0) throw new ToolFailure('`old` is not in the file. Read the file, and copy the text exactly.');
  if (shown.includes(wanted, at + 1)) {
    throw new ToolFailure('`old` is in the file more than once. Include more of the text around it.');
  }
  const written = Buffer.from(replacement.replace(LINE_END, firstLineEnd(data)));
  return Buffer.concat([data.subarray(0, inFile(at)), written, data.subarray(inFile(at + wanted.length))]);
}
