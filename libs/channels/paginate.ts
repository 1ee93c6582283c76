import type { Platform } from '../core/address.js';
import { head } from '../core/text.js';
import type { Doc } from './channel.js';
import { layout } from './markdown/layout.js';
import { type Fill, lastPassing, type Tape, tapeOf } from './markdown/tape.js';
import { bareUrls } from './markdown/urls.js';
import { messengerOf } from './messengers.js';

const graphemes = new Intl.Segmenter();

/**
 * Splits a tree into pages that each fit one message, and none of which is blank. A link, a table row or a character
 * is cut only if it is larger than a whole message.
 */
export function paginate(platform: Platform, doc: Doc): Doc[] {
  const messenger = messengerOf(platform);
  const fill: Fill = (page) => messenger.fill(layout(page));
  const pages = fill(doc) <= 1 ? [doc] : split(tapeOf(doc, fill), fill);
  return pages.filter((page) => layout(page).length > 0);
}

function split(tape: Tape, fill: Fill): Doc[] {
  const pages: Doc[] = [];
  let lastLength = Infinity;
  for (let from = 0; from < tape.text.length; ) {
    const start = from;
    const fillUpTo = (to: number): number => fill(tape.slice(start, to));
    const fits = (to: number): boolean => fillUpTo(to) <= 1;
    const limit = estimate(start, tape.text.length, lastLength, fillUpTo) ?? furthest(start, tape.text.length, fits);
    lastLength = limit - start;
    // A shorter page can render longer, as when a cut turns the start of a path into a command.
    from = limit === tape.text.length ? limit : (cuts(tape, start, limit).find(fits) ?? limit);
    pages.push(tape.slice(start, from));
  }
  return pages;
}

const FULL_ENOUGH = 0.97;
const MAX_ESTIMATES = 3;

/** Most pages hold about as much as the one before, which spares the search. Near the end, every character counts. */
function estimate(from: number, end: number, guess: number, fillUpTo: (to: number) => number): number | undefined {
  let length = guess;
  for (let tries = 0; tries < MAX_ESTIMATES && length > 0 && from + 2 * length < end; tries++) {
    const share = fillUpTo(from + length);
    if (share >= FULL_ENOUGH && share <= 1) return from + length;
    length = Math.min(Math.floor((length * 0.99) / share), 2 * length);
  }
  return undefined;
}

/** Doubles before it bisects, so that finding a page costs in proportion to the page and not to all that is left. */
function furthest(from: number, end: number, fits: (to: number) => boolean): number {
  let low = from + 1;
  for (let size = 16; low < end; size *= 2) {
    const to = Math.min(from + size, end);
    if (!fits(to)) return lastPassing(low, to - 1, fits);
    low = to;
  }
  return end;
}

/** Where a page could end, best first: between blocks, lines, words, after punctuation, and then between characters. */
function cuts(tape: Tape, from: number, limit: number): number[] {
  const length = limit - from;
  const room = tape.text.slice(from, limit);
  const blocks = tape.seams(from, limit).sort((a, b) => a.depth - b.depth || b.at - a.at);
  // The look past the limit shows whether a character or URL goes on.
  const ahead = tape.text.slice(from, limit + 100);
  const character = (offset: number): number => graphemes.segment(ahead).containing(offset)?.index ?? offset;
  const afterLast = (marks: string): number =>
    character(Math.max(...[...marks].map((mark) => room.lastIndexOf(mark))) + 1);
  const urls = bareUrls(ahead);
  const beforeUrl = (offset: number): number =>
    urls.find(({ url, at }) => at < offset && offset < at + url.length)?.at ?? offset;
  const tidy = [
    ...blocks.map(({ at }) => at - from),
    room.lastIndexOf('\n') + 1,
    afterLast(' \t。，、'),
    beforeUrl(afterLast(',;|)]}>')),
  ].filter((offset) => offset >= length / 3);
  const lastResorts = [beforeUrl(character(length)), character(length), head(ahead, length).length];
  return [...tidy, ...lastResorts].filter((offset) => offset > 0).map((offset) => from + offset);
}
