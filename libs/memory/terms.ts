// Postgres splits text at spaces, so scripts that have none are cut into pairs of characters first.
import { folded, loneWordsOf, pairsOf, UNSPACED } from '../core/scripts.js';

const RUNS = new RegExp(`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}]){1,64}`, 'gu');

/** Keeps a vector well under Postgres's limit of 1 MB. */
const MAX_TERMS = 30_000;

function termsOf(text: string, singles: (characters: string[]) => string[]): string[] {
  const terms = [...folded(text).matchAll(RUNS)].flatMap(([word, run]) =>
    run === undefined ? [word] : [...pairsOf([...run]), ...singles([...run])],
  );
  return [...new Set(terms)].slice(0, MAX_TERMS);
}

export const indexTerms = (text: string): string[] => termsOf(text, (characters) => characters);

/** Single characters would match nearly everything, so a query has them only where they are words. */
export const queryTerms = (text: string): string[] => termsOf(text, loneWordsOf);
