/** English words that only hold a question together. They are rare in documents, and so would count for much. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  `a an the this that these those there here some any such
  i me my mine we us our ours you your yours he him his she her hers it its they them their theirs
  im ive youre dont doesnt didnt isnt arent cant
  am is are was were be been being do does did doing have has had having
  can could shall should will would may might must
  what which who whom whose when where why how
  and or but if then than so as because while not
  of at by for with about into to from in on
  also just very too please`.split(/\s+/),
);
