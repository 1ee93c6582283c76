import type { Platform } from '../core/address.js';
import { head } from '../core/text.js';
import type { Doc } from './channel.js';
import * as discord from './discord/render.js';
import { layout } from './markdown/layout.js';
import { plainText } from './markdown/plain.js';
import { type Fill, lastPassing, type Tape, tapeOf } from './markdown/tape.js';
import { bareUrls } from './markdown/urls.js';
import * as slack from './slack/render.js';
import * as telegram from './telegram/render.js';

const DISCORD_LENGTH = 2000;
/** Slack refuses about 13,000 characters of blocks, and does not say how it counts. Their JSON is the most it could. */
const SLACK_LENGTH = 12_000;
/** Leaves room for the line that marks a possible repeat. */
const TELEGRAM_LENGTH = 4096 - 100;
const TELEGRAM_ENTITIES = 100;

/** A page must fit as rendered, and also as the escaped plain text that is sent if the markup is refused. */
const FILL: Record<Platform, Fill> = {
  slack: (page) =>
    Math.max(JSON.stringify(slack.render(page).blocks).length, slack.escapeText(plainText(page)).length) / SLACK_LENGTH,
  discord: (page) => Math.max(discord.render(page).length, discord.escapeText(plainText(page)).length) / DISCORD_LENGTH,
  telegram: (page) => {
    const { text, entities } = telegram.render(page);
    const length = Math.max(text.length, plainText(page).length);
    return Math.max(length / TELEGRAM_LENGTH, entities.length / TELEGRAM_ENTITIES);
  },
};

const graphemes = new Intl.Segmenter();

/**
 * Splits a tree into pages that each fit one message, and none of which is blank. A link, a table row or a character
 * is cut only if it is larger than a whole message.
 */
export function paginate(platform: Platform, doc: Doc): Doc[] {
  const fill = FILL[platform];
  const pages = fill(doc) <= 1 ? [doc] : split(tapeOf(doc, fill), fill);
  return pages.filter((page) => layout(page).length > 0);
}

function split(tape: Tape, fill: Fill): Doc[] {
  const pages: Doc[] = [];
  for (let from = 0; from < tape.text.length; ) {
    const start = from;
    const fits = (to: number): boolean => fill(tape.slice(start, to)) <= 1;
    const limit = furthest(start, tape.text.length, fits);
    // A shorter page can render longer, as when a cut turns the start of a path into a command.
    from = limit === tape.text.length ? limit : (cuts(tape, start, limit).find(fits) ?? limit);
    pages.push(tape.slice(start, from));
  }
  return pages;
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
