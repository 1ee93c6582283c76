import type { Passage } from '../core/passage.js';
import { createAnalyzer, parseQuery, type Query } from './index/terms.js';

/** How alike a query and a question must be for the verified answer to come first. See `likeness`. */
const ALIKE = { always: 0.85, unlessOutdone: 0.6, ifItOutdoes: 0.4 };

const sharedWith = ({ words }: Query, others: Set<string>): number =>
  [...words].filter((word) => others.has(word)).length;

/** From 0 to 1: the share of their words that the two have in common, which is Dice's coefficient. */
function likeness(query: Query, { titles }: Passage): { share: number; shared: number } {
  const { words } = parseQuery(titles.join('\n'));
  const shared = sharedWith(query, words);
  return { share: (2 * shared) / (query.words.size + words.size), shared };
}

/** How many of the query's words a passage has. */
const coverage = (query: Query, { titles, text }: Passage): number =>
  sharedWith(query, new Set(createAnalyzer()([...titles, text].join('\n'), { english: true })));

/**
 * Puts the verified answers to the same question first, and keeps any other from being first.
 *
 * Words alone cannot tell "parental leave in weeks" from "sick leave in weeks". So where the wording differs, an answer
 * has to cover the query as well as the best document does, and where it differs much, better.
 */
export function withSameQuestionFirst(query: Query, ranked: Passage[], answers: Passage[]): Passage[] {
  if (answers.length === 0) return ranked;
  const rival = ranked.find(({ verified }) => !verified);
  const toMatch = rival ? coverage(query, rival) : 0;
  const same = answers
    .map((answer) => ({ answer, ...likeness(query, answer) }))
    .filter(({ answer, share, shared }) => {
      if (share >= ALIKE.always) return true;
      if (share >= ALIKE.unlessOutdone) return coverage(query, answer) >= toMatch;
      return share >= ALIKE.ifItOutdoes && shared > 1 && coverage(query, answer) > toMatch;
    })
    .sort((a, b) => b.share - a.share)
    .map(({ answer }) => answer);
  return [...new Set([...same, ...(rival ? [rival] : []), ...ranked])];
}
