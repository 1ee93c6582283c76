// Each sync that finds a change adds a segment, and leaves dead postings in others. Merging keeps searches quick.
import type { StoredPassage } from '../../store/knowledge/passages.js';
import {
  documentsIn,
  passagesIn,
  publish,
  type SegmentSize,
  type StoredDocument,
  segmentSizes,
} from '../../store/knowledge/segments.js';
import type { SourceLease } from '../../store/knowledge/sources.js';
import type { Store } from '../../store/store.js';
import { createIndexWriter, SEGMENT_PASSAGES } from './writer.js';

/** This many small segments of about one size become one, so a passage is rewritten only a few times in its life. */
const MERGE_FACTOR = 4;

const tierOf = ({ live }: SegmentSize): number => Math.floor(Math.log2(Math.max(live, 1)) / Math.log2(MERGE_FACTOR));

/** The segments that are mostly dead, and the small ones of which there are too many. */
export function segmentsToMerge(segments: SegmentSize[]): SegmentSize[] {
  const small = segments.filter(({ live }) => live < SEGMENT_PASSAGES / MERGE_FACTOR);
  const hasManyPeers = (segment: SegmentSize): boolean =>
    small.filter((other) => tierOf(other) === tierOf(segment)).length >= MERGE_FACTOR;
  return segments.filter((segment) => segment.live < segment.size / 2 || hasManyPeers(segment));
}

/** Writes those segments' documents again from their stored passages. No search's result changes. */
export async function mergeSegments(store: Store, lease: SourceLease, signal: AbortSignal): Promise<void> {
  const writer = createIndexWriter(store, lease);
  const dropped: StoredDocument[] = [];
  for (const segment of segmentsToMerge(await segmentSizes(store, lease.sourceId))) {
    const documents = await documentsIn(store, segment.id);
    const byName = new Map<string, StoredPassage[]>(documents.map(({ name }) => [name, []]));
    for await (const passage of passagesIn(store, segment)) byName.get(passage.document)?.push(passage);
    for (const document of documents) {
      signal.throwIfAborted();
      await writer.add(document, byName.get(document.name) ?? []);
      dropped.push(document);
    }
  }
  if (dropped.length === 0) return;
  await writer.flush();
  await publish(store, lease, { dropped });
}
