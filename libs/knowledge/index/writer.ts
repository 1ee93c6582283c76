import { breather } from '../../core/time.js';
import type { StoredPassage } from '../../store/knowledge/passages.js';
import { type DocumentVersion, type NewSegment, stageSegment } from '../../store/knowledge/segments.js';
import type { SourceLease } from '../../store/knowledge/sources.js';
import type { Store } from '../../store/store.js';
import { createPostingsWriter } from './postings.js';
import { createAnalyzer, isEnglish } from './terms.js';

/** A segment is written once it has this many passages or terms, which bounds a sync's memory. */
export const SEGMENT_PASSAGES = 4096;
const SEGMENT_TERMS = 200_000;
/** It is also written after this long, which is the most work that a kill can lose. */
const SEGMENT_MS = 10_000;

/** Gathers documents into segments, and stages each when it is full. */
export interface IndexWriter {
  add(document: DocumentVersion, passages: StoredPassage[]): Promise<void>;
  /** Stages what is left. */
  flush(): Promise<void>;
}

/** The words of a file's path or of a page's URL, without its host and its ending. */
function nameWords(name: string): string {
  const path = name.replace(/^https?:\/\/[^/]*/, '').replace(/\.\w{1,8}$/, '');
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

export function createIndexWriter(store: Store, lease: SourceLease): IndexWriter {
  const analyze = createAnalyzer();
  const breathe = breather();
  let documents: NewSegment['documents'] = [];
  let passages: StoredPassage[] = [];
  let postings = createPostingsWriter();
  let startedAt = performance.now();

  async function flush(): Promise<void> {
    if (documents.length > 0) await stageSegment(store, lease, { documents, passages, postings: postings.packed() });
    [documents, passages, postings, startedAt] = [[], [], createPostingsWriter(), performance.now()];
  }

  async function add({ name, stamp, hash }: DocumentVersion, added: StoredPassage[]): Promise<void> {
    const document = { name, stamp, hash, first: passages.length, count: added.length, length: 0 };
    const sample = added.slice(0, 20).map(({ text }) => text);
    const language = { english: isEnglish(sample.join('\n')) };
    const named = nameWords(name);
    for (const [position, passage] of added.entries()) {
      // The nearest heading says most about a passage, and so counts twice.
      const { titles, text } = passage;
      const terms = analyze([named, ...titles, ...titles.slice(-1), text].join('\n'), language);
      postings.add(terms, position);
      passages.push(passage);
      document.length += terms.length;
      await breathe();
    }
    documents.push(document);
    const isFull = passages.length >= SEGMENT_PASSAGES || postings.termCount() >= SEGMENT_TERMS;
    if (isFull || performance.now() - startedAt >= SEGMENT_MS) await flush();
  }

  return { add, flush };
}
