import { head } from '../../core/text.js';
import type { Block } from './blocks.js';

type TextBlock = Extract<Block, { kind: 'text' }>;

/** Eight of these fit in one tool result, with the lines that name them. */
export const PASSAGE_CHARACTERS = 2200;

const lengthOf = (lines: string[]): number => lines.reduce((sum, line) => sum + line.length + 1, 0);

/** Cuts a line that is too long: after a sentence if it can, or else after a word. */
function* cutLine(line: string, room: number): Generator<string> {
  let rest = line;
  while (rest.length > room) {
    const most = head(rest.slice(0, room + 1), room);
    const sentence = Math.max(...['. ', '? ', '! ', '。', '？', '！'].map((end) => most.lastIndexOf(end)));
    const end = [sentence, most.lastIndexOf(' ')].find((at) => at > room / 2) ?? most.length - 1;
    yield rest.slice(0, end + 1).trimEnd();
    rest = rest.slice(end + 1).trimStart();
  }
  yield rest;
}

/** A block as one text if it fits, and otherwise in pieces that do. */
function* piecesOf({ lines, before, after }: TextBlock): Generator<string> {
  const frame = lengthOf(before) + lengthOf(after);
  if (frame > PASSAGE_CHARACTERS / 2)
    return yield* piecesOf({ kind: 'text', lines: [...before, ...lines, ...after], before: [], after: [] });
  const room = PASSAGE_CHARACTERS - frame;
  let piece: string[] = [];
  let used = 0;
  for (const whole of lines) {
    for (const line of cutLine(whole, room)) {
      if (used + line.length > room) {
        yield [...before, ...piece, ...after].join('\n');
        [piece, used] = [[], 0];
      }
      piece.push(line);
      used += line.length + 1;
    }
  }
  yield [...before, ...piece, ...after].join('\n');
}

/** Joins the blocks under one heading into as few texts as will hold them. */
export interface Packer {
  /** Gives the texts that this block has filled. */
  add(block: TextBlock): Generator<string>;
  /** Gives what is left, and starts anew. */
  end(): string;
}

export function createPacker(): Packer {
  let text = '';
  function end(): string {
    const ended = text;
    text = '';
    return ended;
  }
  return {
    *add(block) {
      for (const piece of piecesOf(block)) {
        if (text && text.length + 2 + piece.length > PASSAGE_CHARACTERS) yield end();
        text = text ? `${text}\n\n${piece}` : piece;
      }
    },
    end,
  };
}
