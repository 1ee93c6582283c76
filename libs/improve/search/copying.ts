import { folded, UNSPACED } from '../../core/scripts.js';
import { normalized } from '../../core/text.js';

// Finds words of a conversation in a proposed text. Only letters and digits are compared, so that another case,
// spacing or punctuation hides nothing.

/** About six words of English. */
export const RUN_LETTERS = 30;
/** A whole sentence counts from this length. */
const SENTENCE_LETTERS = 15;

const UNSPACED_LETTER = new RegExp(`[${UNSPACED}]`, 'gu');

/** A character of a script without spaces says as much as about three letters. */
const lettersOf = (text: string): string =>
  folded(text)
    .replace(/[^\p{L}\p{N}]+/gu, '')
    .replace(UNSPACED_LETTER, '$&$&$&');

const runsOf = (letters: string): string[] =>
  Array.from({ length: letters.length - RUN_LETTERS + 1 }, (_, at) => letters.slice(at, at + RUN_LETTERS));

const shortSentencesOf = (text: string): string[] =>
  text
    .split(/[.!?:;\n。！？]/)
    .map(lettersOf)
    .filter(({ length }) => length >= SENTENCE_LETTERS && length < RUN_LETTERS);

/** Whether `text` has a run or a sentence of `sources` that `known` does not have. */
export function copiesWords(text: string, sources: readonly string[], known: string): boolean {
  const [letters, knownLetters] = [lettersOf(text), lettersOf(known)];
  const said = new Set(sources.flatMap((source) => runsOf(lettersOf(source))));
  const copied = [
    ...runsOf(letters).filter((run) => said.has(run)),
    ...sources.flatMap(shortSentencesOf).filter((sentence) => letters.includes(sentence)),
  ];
  return copied.some((piece) => !knownLetters.includes(piece));
}

const EMAIL = /[\p{L}\d._%+-]{1,64}@[\p{L}\d-]{1,63}(?:\.[\p{L}\d-]{1,63}){1,8}/u;
const MENTION = /<[@#!][^>\s]{1,100}>|(?<![\p{L}\d])@[\p{L}\d_.-]{2,64}/u;
/** A phone, account or card number, or an IP address. A date is none. */
const NUMBER = /(?<![\d-])(?!\d{4}-\d\d-\d\d)\+?\d(?:[ ().-]{0,2}\d){7,30}/u;
const LINK = /[a-z][a-z\d+]{1,20}:\/\/[^\s<>"'`)\]]+|(?:[\p{L}\d-]{1,63}\.){1,8}\p{L}{2,24}(?:\/[^\s<>"'`)\]]*)?/u;

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'giu');

const CONTACT = anyOf(EMAIL, MENTION, NUMBER);
const ADDRESS = anyOf(EMAIL, MENTION, NUMBER, LINK);

/** Takes out what would identify a person. */
export const withoutContacts = (text: string): string => text.replace(CONTACT, '[address]');

/** The links, host and file names, mail addresses, mentions and long numbers in a text. */
export const addressesIn = (text: string): string[] =>
  (normalized(text, 'NFKC').toLowerCase().match(ADDRESS) ?? []).map((found) =>
    found.replace(/^https?:\/\//, '').replace(/[.,;:!?/]+$/, ''),
  );
