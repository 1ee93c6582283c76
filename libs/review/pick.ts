import { normalized } from '../core/text.js';
import type { Decision } from '../store/records.js';

/** Reads what a reviewer writes for Pick: the numbers of the calls to allow, and after a colon why the others are denied. */
export function readPick(text: string, calls: number): Pick<Decision, 'picked' | 'reason'> | undefined {
  const colon = text.search(/[:：]/);
  const words = normalized(colon < 0 ? text : text.slice(0, colon), 'NFKC').split(/[\s,;、]+/);
  const picked = new Set<number>();
  for (const word of words.filter((each) => each !== '' && each.toLowerCase() !== 'and')) {
    const [, from, to = from] = /^#?(\d+)(?:[-–](\d+))?\.?$/.exec(word) ?? [];
    const [first, last] = [Number(from), Number(to)];
    // Any other word might be a "not", so nothing is guessed.
    if (!(first >= 1 && first <= last && last <= calls)) return undefined;
    for (let number = first; number <= last; number++) picked.add(number);
  }
  if (picked.size === 0) return undefined;
  const reason = colon < 0 ? '' : text.slice(colon + 1).trim();
  return { picked: [...picked].sort((a, b) => a - b), reason: reason || undefined };
}

export const howToPick = (calls: number): string =>
  `Nothing was decided. Write the numbers of the calls to allow, from 1 to ${calls}, as in "1, 2". A reason may follow a colon.`;
