import { normalized } from './text.js';

// What a search has to know about writing systems. Chinese, Japanese and Thai have no spaces, and Korean joins
// particles to its words, so those are cut into overlapping pairs of characters. That takes no dictionary.

/** The inside of a character class that matches those scripts. */
export const UNSPACED: string = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar']
  .map((script) => `\\p{sc=${script}}`)
  .join('')
  .concat('ー');

const LONE_HAN = /(?<!\p{sc=Han})\p{sc=Han}(?!\p{sc=Han})/gu;

/** Without letter case, width and the accents of Latin letters. */
export const folded = (text: string): string =>
  normalized(text, 'NFKD')
    .toLowerCase()
    .replace(/(?<=\p{sc=Latin})\p{M}+/gu, '')
    .normalize('NFC');

export const pairsOf = (characters: string[]): string[] => characters.slice(1).map((each, at) => characters[at] + each);

/** The characters of a run that are whole words: the only one, or one between kana, as 猫 is in 猫の名前. */
export const loneWordsOf = (characters: string[]): string[] =>
  characters.length === 1 ? characters : (characters.join('').match(LONE_HAN) ?? []);
