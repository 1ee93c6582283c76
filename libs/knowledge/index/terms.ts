// Turns text into the terms that the index holds. After a change here, raise INDEX_VERSION.
import { stem } from 'porter2';
import { folded, loneWordsOf, pairsOf, UNSPACED } from '../../core/scripts.js';
import { head, normalized } from '../../core/text.js';
import { COMMONEST_WORDS, STOP_WORDS } from './stop-words.js';

/** A document that was indexed under another version is read again. */
export const INDEX_VERSION = 1;

const MAX_TERM_CHARACTERS = 80;
const MAX_QUERY_TERMS = 200;
const MAX_REMEMBERED = 100_000;
const MAX_REMEMBERED_CHARACTERS = 40;
/** How many letters stand for a word in a language that has no stemmer here. */
const PREFIX_LETTERS = 5;
/** The weight of a term that only hints at a word: its start, or one character of it. Also that of a stop word. */
const HINT = 0.3;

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

const tokensOf = (text: string): string[] => normalized(text, 'NFKC').replace(INVISIBLE, '').match(TOKEN) ?? [];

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
  const known = new Map<string, TokenTerms[]>();
  return (text, { english }) => {
    if (known.size > MAX_REMEMBERED) known.clear();
    const terms: string[] = [];
    for (const written of text.split(/[ \n]/)) {
      let tokens = known.get(written);
      if (!tokens) {
        tokens = tokensOf(written).map(termsOfToken);
        if (written.length <= MAX_REMEMBERED_CHARACTERS) known.set(written, tokens);
      }
      for (const { stems, prefixes } of tokens) {
        for (const term of stems) terms.push(term);
        if (!english) for (const term of prefixes) terms.push(term);
      }
    }
    return terms;
  };
}

/** What a query asks for. */
export interface Query {
  /** The terms that carry its meaning. */
  words: Set<string>;
  /** The terms that find a passage, each with its weight: those words, and hints at them. */
  weights: Map<string, number>;
  /** Stop words. They add to the score of a passage that was found, and find none. */
  bonuses: Map<string, number>;
}

export function parseQuery(text: string): Query {
  const [words, hints, stopWords]: [string[], string[], string[]] = [[], [], []];
  const hasLowerCase = /\p{Ll}/u.test(text);
  for (const token of tokensOf(text)) {
    if (words.length + hints.length >= MAX_QUERY_TERMS) break;
    if (IS_UNSPACED.test(token)) {
      const characters = [...token];
      words.push(...pairsOf(characters), ...loneWordsOf(characters));
      // A Korean word of one syllable comes before its particle.
      hints.push(...(token.match(/\p{sc=Han}|^\p{sc=Hangul}(?=.$)/gu) ?? []));
      continue;
    }
    // IT and US are names.
    const isAcronym = hasLowerCase && /^[A-Z]{2,}$/.test(token);
    for (const word of wordsOf(token)) {
      if (STOP_WORDS.has(word) && !isAcronym) stopWords.push(word);
      else {
        words.push(stemOf(word));
        hints.push(...prefixesOf([word]));
      }
    }
  }
  const meant = words.length > 0 ? words : stopWords.map(stemOf);
  const weights = new Map<string, number>();
  for (const term of meant) weights.set(term, (weights.get(term) ?? 0) + 1);
  for (const term of hints) if (!weights.has(term)) weights.set(term, HINT);
  const telling = stopWords.filter((word) => !COMMONEST_WORDS.has(word)).map(stemOf);
  const bonuses = new Map(telling.filter((term) => !weights.has(term)).map((term) => [term, HINT]));
  return { words: new Set(meant), weights, bonuses };
}
