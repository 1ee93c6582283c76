import type { HistoryMessage, Opening, Progress } from './state.js';

/** The body of a checkpoint: what changed since its parent, so that its size does not depend on the session's. */
export interface Delta {
  format: 2;
  parent: string;
  /** A base starts from nothing, and so holds the whole state. */
  base?: { generation: number };
  append: HistoryMessage[];
  plainBefore: number;
  /** Every open turn, with only the parts that are new. */
  turns: { id: string; opening?: Opening; progress?: Progress }[];
}
