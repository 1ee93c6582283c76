import type { Source } from '../../documents/reading.js';
import type { Problem } from '../../store/knowledge/sources.js';

/** The source as a whole cannot be read. The message gives the cause and the remedy. */
export class UnreadableSource extends Error {
  override readonly name = 'UnreadableSource';
}

export interface Content {
  stamp: string;
  data: Buffer;
  source: Source;
}

/** What became of a file or page. */
export type Loaded =
  | ({ is: 'read' } & Content)
  /** It still has the stamp that it had. */
  | { is: 'unchanged' }
  | { is: 'gone'; message?: string }
  /** What was indexed of it stays. */
  | { is: 'unreadable'; message: string };

export interface Entry {
  /** A file's path in its folder, or a page's URL. */
  name: string;
  /** Reads it, unless it still has this stamp. The empty stamp matches nothing. */
  load(stamp: string): Promise<Loaded>;
}

/** What a source holds now. */
export interface Listing {
  entries: Entry[];
  /** The parts of it that could not be listed. */
  problems: Problem[];
  /** Whether a document that is not among the entries may be in such a part, and so has to be kept. */
  mayStillHave(name: string): boolean;
  /** How many entries to load at once. */
  atOnce: number;
}

/** Images, sound, video, fonts and styles, which lie among documents and have no text to search. */
export const isMedia = (name: string): boolean =>
  /\.(a?png|jpe?g|gif|webp|avif|hei[cf]|tiff?|bmp|ico|svg|mp[34]|m4a|wav|ogg|mov|webm|woff2?|[ot]tf|eot|css)$/i.test(
    name,
  );
