/** A stretch of a document, or a verified answer: what a search finds and an answer cites. */
export interface Passage {
  /** The same for as long as its document, its title and its text stay the same. */
  key: string;
  /** The name of its source. */
  source: string;
  /** A file's path in its folder, a page's URL, or a verified answer's id. */
  document: string;
  /** The headings above it, outermost first. For a verified answer, its question. */
  titles: string[];
  /** Where it is in its document, as in `page 3`. */
  place?: string;
  url?: string;
  /** Set for a verified answer. `on` is a date such as `2030-01-31`. */
  verified?: { by: string; on: string };
  text: string;
}

/** A passage that an answer cites, with its number in the conversation: 3 for the mark `[S3]`. */
export interface Citation extends Passage {
  number: number;
}

/** What is kept of a citation once its answer has been sent. */
export type Reference = Omit<Citation, 'text'>;

export const markOf = (number: number): string => `[S${number}]`;

export const referenceTo = ({ text: _, ...reference }: Citation): Reference => reference;

/** Names a passage in one line, as in `leave.pdf, page 3: Leave › Parental leave`. */
export function describePassage({ document, titles, place, verified }: Omit<Passage, 'text'>): string {
  const where = verified
    ? `Answer verified by ${verified.by} on ${verified.on}`
    : [document, place].filter(Boolean).join(', ');
  return [where, titles.join(' › ')].filter(Boolean).join(': ').replace(/\s+/g, ' ');
}

/** One line with a passage's mark, its name and its link. */
export const describeReference = (reference: Reference): string =>
  [markOf(reference.number), describePassage(reference), reference.url !== reference.document && reference.url]
    .filter(Boolean)
    .join(' ');

/** An answer and the list of its sources, for a terminal or a program. */
export const withSourceList = ({ text, sources = [] }: { text: string; sources?: Reference[] }): string =>
  sources.length > 0
    ? `${text}\n\nSources:\n${sources.map((each) => `- ${describeReference(each)}`).join('\n')}`
    : text;
