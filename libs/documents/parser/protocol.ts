import type { Extent, Reading, Section, Source } from '../reading.js';

/** One file for the parser process. With an `extent` it is read, and without one all of its text is wanted. */
export interface Request {
  data: Buffer;
  source: Source;
  extent?: Extent;
}

export type Reply = { reading: Reading } | { sections: Section[] } | { problem: string };
