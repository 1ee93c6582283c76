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
  /** What the file was found to be, whatever its name says. */
  mediaType: string;
  parts: ContentPart[];
}

/** What is known of a file besides its bytes. */
export interface Source {
  name?: string;
  /** The `Content-Type` that came with it. If that is HTML, the page's text is read and not its markup. */
  contentType?: string;
  /** The address that it was fetched from, against which a page's links are resolved. */
  url?: string;
  /** The encoding of a text, which overrules what it declares or seems to have. */
  encoding?: string;
  /** For `sections`: gives a web page as Markdown, without the header, sidebar and footer of its site. */
  asArticle?: boolean;
}

/** How much of a file to read. */
export interface Extent {
  range: Range;
  /** The reading ends at the last whole page, row or line that fits. It always has the first. */
  maxCharacters: number;
}

/** A stretch of a file's text. One with no `place` is a text file, whose places are its line numbers. */
export interface Section {
  /** Where it is, as in `page 3`. */
  place?: string;
  text: string;
}

/** A file that cannot be read. The message is a plain sentence that names the cause, for a model or a person. */
export class UnreadableDocument extends Error {
  override readonly name = 'UnreadableDocument';
}
