// Postgres splits text at spaces. Chinese, Japanese and Thai have none, and Korean joins particles to its words, so
// those scripts are cut into overlapping pairs of characters first. That takes no dictionary and no extension.

const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar']
  .map((script) => `\\p{sc=${script}}`)
  .join('');
const RUNS = new RegExp(`([${UNSPACED}ー]+)|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}]){1,64}`, 'gu');
/** Between kana, one character is a whole word: 猫 in 猫の名前. */
const LONE_HAN = /(?<!\p{sc=Han})\p{sc=Han}(?!\p{sc=Han})/gu;

/** Keeps a vector well under Postgres's limit of 1 MB. */
const MAX_TERMS = 30_000;

/** Without letter case, width and the accents of Latin letters. */
export const folded = (text: string): string =>
  text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/(?<=\p{sc=Latin})\p{M}+/gu, '')
    .normalize('NFC');

const pairsOf = (characters: string[]): string[] => characters.slice(1).map((each, at) => characters[at] + each);

function termsOf(text: string, singles: (run: string, characters: string[]) => string[]): string[] {
  const terms = [...folded(text).matchAll(RUNS)].flatMap(([word, run]) =>
    run === undefined ? [word] : [...pairsOf([...run]), ...singles(run, [...run])],
  );
  return [...new Set(terms)].slice(0, MAX_TERMS);
}

export const indexTerms = (text: string): string[] => termsOf(text, (_, characters) => characters);

/** Single characters would match nearly everything, so a query has them only where they are words. */
export const queryTerms = (text: string): string[] =>
  termsOf(text, (run, characters) => (characters.length === 1 ? characters : (run.match(LONE_HAN) ?? [])));
