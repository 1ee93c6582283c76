// Turns text into the terms that the index holds. After a change here, raise INDEX_VERSION.
import { stem } from 'porter2';
import { folded, loneWordsOf, pairsOf, UNSPACED } from '../../core/scripts.js';
import { head } from '../../core/text.js';
import { STOP_WORDS } from './stop-words.js';

/** A document that was indexed under another version is read again. */
export const INDEX_VERSION = 1;

const MAX_TERM_CHARACTERS = 80;
const MAX_QUERY_TERMS = 200;
const MAX_CACHED_TOKENS = 100_000;
/** How many letters stand for a word in a language that has no stemmer here. */
const PREFIX_LETTERS = 5;
/** The weight of a term that only hints at a word: its start, or one character of it. */
const HINT = 0.4;

const WORD = `(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}]){1,64}`;
/** A run of a script without spaces, or words that are joined, as in `E-1042`, `.NET` and `C++`. */
const TOKEN = new RegExp(
  `[${UNSPACED}]{1,256}|(?:(?<![^\\s(])\\.)?${WORD}(?:(?:[-.'’‐]|_{1,2})${WORD}){0,15}(?:\\+\\+|#(?!\\w))?`,
  'gu',
);
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, 'u');
const SEPARATOR = /[-_'’‐]+|(?<!\d)\.|\.(?!\d)/g;
const HUMP = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const DIGITS_EDGE = /(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})/u;
/** A word that changes between letters and digits more often is a hash, whose pieces mean nothing. */
const MAX_PIECES = 4;

const INVISIBLE = /[\u00ad\u2060\ufeff]|\u200c|\u200d/g;
/** Marks that writers of these scripts often leave out. */
const OPTIONAL_MARKS = /(?<=[\p{sc=Greek}\p{sc=Arabic}\p{sc=Hebrew}е])\p{M}+/gu;
const PLAIN_LETTERS: Record<string, string> = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', ł: 'l', đ: 'd', ı: 'i', ς: 'σ' };

const tokensOf = (text: string): string[] => text.normalize('NFKC').replace(INVISIBLE, '').match(TOKEN) ?? [];

const plain = (word: string): string =>
  /^[ -~]*$/.test(word)
    ? word.toLowerCase()
    : folded(word.normalize('NFD').replace(OPTIONAL_MARKS, '')).replace(/\P{ASCII}/gu, (c) => PLAIN_LETTERS[c] ?? c);

const stemOf = (word: string): string => head(/^[a-z]+$/.test(word) ? stem(word) : word, MAX_TERM_CHARACTERS);

function piecesOf(word: string): string[] {
  if (/^0x[\da-f]+$/i.test(word)) return [word.slice(2)];
  const pieces = word.split(DIGITS_EDGE);
  return pieces.length > MAX_PIECES ? [] : pieces.flatMap((piece) => piece.split(HUMP));
}

/** A token's words, unstemmed. First comes the whole, without its separators, and then its parts if it has any. */
function wordsOf(token: string): string[] {
  const bare = token.replace(/['’]s$/i, '');
  const whole = (bare.startsWith('.') ? '.' : '') + bare.replace(SEPARATOR, '');
  if (/n['’]t$|['’](m|re|ve|ll|d)$/i.test(bare)) return [plain(whole)];
  const words = bare.replace(/[+#]+$/, '').split(SEPARATOR);
  return [...new Set([whole, ...words, ...words.flatMap(piecesOf)].map(plain))].filter(Boolean);
}

const prefixesOf = (words: string[]): string[] =>
  words.flatMap((word) =>
    word.length >= PREFIX_LETTERS && /^[\p{L}\p{M}]+$/u.test(word) ? `${head(word, PREFIX_LETTERS)}*` : [],
  );

interface TokenTerms {
  stems: string[];
  prefixes: string[];
}

function termsOfToken(token: string): TokenTerms {
  if (IS_UNSPACED.test(token)) return { stems: [...pairsOf([...token]), ...token], prefixes: [] };
  const words = wordsOf(token);
  return { stems: words.map(stemOf), prefixes: prefixesOf(words) };
}

/** Whether the English stemmer will do for a text. */
export function isEnglish(text: string): boolean {
  const sample = head(text, 4000);
  const common = sample.match(/\b(the|and|of|for|with|you|that|are|this|from)\b/gi)?.length ?? 0;
  return common > sample.length / 400;
}

/** Gives a text's terms, with repeats. In other languages than English, the start of each word is a term too. */
export type Analyzer = (text: string, options: { english: boolean }) => string[];

/** An analyzer remembers the words that it has met, so keep one only for as long as a job lasts. */
export function createAnalyzer(): Analyzer {
  const known = new Map<string, TokenTerms>();
  return (text, { english }) => {
    if (known.size > MAX_CACHED_TOKENS) known.clear();
    const terms: string[] = [];
    for (const token of tokensOf(text)) {
      let found = known.get(token);
      if (!found) {
        found = termsOfToken(token);
        known.set(token, found);
      }
      for (const term of found.stems) terms.push(term);
      if (!english) for (const term of found.prefixes) terms.push(term);
    }
    return terms;
  };
}

/** What a query asks for. */
export interface Query {
  /** The terms that carry its meaning. */
  words: Set<string>;
  /** Those and the hints, each with its weight. */
  weights: Map<string, number>;
}

export function parseQuery(text: string): Query {
  const [words, stopWords, hints] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const hasLowerCase = /\p{Ll}/u.test(text);
  for (const token of tokensOf(text)) {
    if (words.size + hints.size >= MAX_QUERY_TERMS) break;
    if (IS_UNSPACED.test(token)) {
      const characters = [...token];
      for (const term of [...pairsOf(characters), ...loneWordsOf(characters)]) words.add(term);
      // A Korean word of one syllable comes before its particle.
      for (const character of token.match(/\p{sc=Han}|^\p{sc=Hangul}(?=.$)/gu) ?? []) hints.add(character);
      continue;
    }
    // IT and US are names.
    const isAcronym = hasLowerCase && /^[A-Z]{2,}$/.test(token);
    for (const word of wordsOf(token)) {
      const isStopWord = STOP_WORDS.has(word) && !isAcronym;
      (isStopWord ? stopWords : words).add(stemOf(word));
      if (!isStopWord) for (const prefix of prefixesOf([word])) hints.add(prefix);
    }
  }
  const meant = words.size > 0 ? words : stopWords;
  const weights = new Map([...hints].map((term) => [term, HINT]));
  for (const term of meant) weights.set(term, 1);
  return { words: meant, weights };
}
