// How the adapters write down what a message shows besides its own words.

import { clip } from '../core/text.js';
import type { Quote } from './channel.js';

/** What is nested deeper in a message is not read. No messenger accepts as much. */
export const MAX_DEPTH = 16;
/** The rest of a longer list of blocks, rows, options or the like is not read. */
export const MAX_ITEMS = 1000;
const MAX_CHARACTERS = 100_000;

type Piece = string | null | undefined;

/** Joins the pieces that are not empty. */
export const joined = (separator: string, pieces: Piece[]): string => pieces.filter(Boolean).join(separator);
export const lines = (...pieces: Piece[]): string => joined('\n', pieces);

/** A field, as `Host: db1`. */
export const named = (name: Piece, value: Piece): string => joined(': ', [name, value]);

/** A link, as `runbook (https://example.com)`. */
export const linked = (label: Piece, url: Piece): string =>
  label && url && label !== url ? `${label} (${url})` : label || url || '';

/** Something other than text, as `[button: Retry]`. It is nothing if it has no words. */
export function tagged(kind: string, ...pieces: Piece[]): string {
  const words = joined(', ', [...new Set(pieces)]);
  return words && `[${kind}: ${words}]`;
}

/** Cuts the text of one message to the most that is read, and says how much is left out. */
export const bounded = (text: string): string => clip(text, MAX_CHARACTERS);

/** The author of a quote that the messenger made from a web page. Such text is never the asker's own. */
export const LINK_PREVIEW = 'a link preview';

/** All that a message quotes, as one quote. Where there are several, each is headed by its author. */
export function mergeQuotes(quotes: Quote[]): Quote | undefined {
  if (quotes.length <= 1) return quotes[0];
  return {
    author: [...new Set(quotes.map(({ author }) => author))].join(', '),
    text: bounded(quotes.map(({ author, text }) => `${author}:\n${text}`).join('\n\n')),
  };
}
