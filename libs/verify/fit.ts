import { clip } from '../core/text.js';
import type { Observation, Remark } from '../core/verdict.js';
import { tokensOfText } from '../models/tokens.js';

/** Shortens the longest texts, and no others, until all of them fit. Each cut says how much is missing. */
function shortener(texts: readonly string[], roomTokens: number): (text: string) => string {
  const sizes = texts.map(tokensOfText).sort((a, b) => a - b);
  let room = Math.max(0, roomTokens);
  for (const [position, size] of sizes.entries()) {
    const share = room / (sizes.length - position);
    if (size > share) return (text) => clip(text, Math.floor(text.length * Math.min(1, share / tokensOfText(text))));
    room -= size;
  }
  return (text) => text;
}

/** Every call is kept, so that a failure is never out of sight. */
export function fitObservations(observations: readonly Observation[], roomTokens: number): Observation[] {
  const shorten = shortener(
    observations.flatMap(({ input, result }) => [input, result]),
    roomTokens,
  );
  return observations.map((each) => ({ ...each, input: shorten(each.input), result: shorten(each.result) }));
}

const MOST_REMARKS = 40;

/** The latest remarks, and the first one, which is the summary if there is one and often sets the terms if not. */
export function fitRemarks(remarks: readonly Remark[], roomTokens: number): Remark[] {
  const skipped = remarks.length - MOST_REMARKS;
  const gap: Remark = { from: 'agate', text: `[${skipped + 1} remarks are left out here]` };
  const kept = skipped > 0 ? [...remarks.slice(0, 1), gap, ...remarks.slice(skipped + 2)] : remarks;
  const shorten = shortener(
    kept.map(({ text }) => text),
    roomTokens,
  );
  return kept.map(({ from, text }) => ({ from, text: shorten(text) }));
}
