/** English words that nearly every passage has. A search passes them over, which spares it the longest postings. */
export const COMMONEST_WORDS: ReadonlySet<string> = new Set(
  'a an the and or of to in on for with is are be by as at it this that'.split(' '),
);

/** Those, and the words that only hold a question together. Some are rare in documents, and would count for too much. */
export const STOP_WORDS: ReadonlySet<string> = new Set([
  ...COMMONEST_WORDS,
  ...`these those there here some any such
  i me my mine we us our ours you your yours he him his she her hers its they them their theirs
  im ive youre dont doesnt didnt isnt arent cant
  am was were been being do does did doing have has had having
  can could shall should will would may might must
  what which who whom whose when where why how
  but if then than so because while not about into from also just very too please`.split(/\s+/),
]);
