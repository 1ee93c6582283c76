import type { ContentPart } from '../core/messages.js';

/** A part of a long file. `from` and `to` count its pages, slides, rows or lines, from 1, and both are included. */
export interface Range {
  from?: number;
  to?: number;
  /** The name of one sheet of a workbook. */
  sheet?: string;
}

/** What a file holds, as text and images that a model can take. The text says so if some of the file is left. */
export interface Reading {
  parts: ContentPart[];
}

/** A file that cannot be read. The message is a plain sentence that names the cause, for a model or a person. */
export class UnreadableDocument extends Error {
  override readonly name = 'UnreadableDocument';
}
