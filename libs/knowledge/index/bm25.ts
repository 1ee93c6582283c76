import type { PassageAddress, SearchedSegment } from '../../store/knowledge/passages.js';
import { readPostings } from './postings.js';
import type { Query } from './terms.js';

const K1 = 1.2;
const B = 0.75;
/** A document's second passage scores 1 / 1.25 of its due, its third 1 / 1.5, and so on, to leave room for others. */
const CROWDING = 0.25;

export interface Hit extends PassageAddress {
  score: number;
}

interface Searched extends SearchedSegment {
  isRemoved: Uint8Array;
}

function withRemovals(segment: SearchedSegment): Searched {
  const isRemoved = new Uint8Array(segment.size);
  for (const ordinal of segment.removed) isRemoved[ordinal] = 1;
  return { ...segment, isRemoved };
}

/** Removed passages are not counted, so a score does not depend on how the index came to be. */
function inverseFrequency(segments: Searched[], term: string, passages: number): number {
  let having = 0;
  for (const { postings, isRemoved } of segments) {
    const packed = postings.get(term);
    if (!packed) continue;
    readPostings(packed, (ordinal) => {
      if (!isRemoved[ordinal]) having++;
    });
  }
  return Math.log(1 + (passages - having + 0.5) / (having + 0.5));
}

/** The passages that match a query best by BM25, best first. */
export function bestHits(searched: SearchedSegment[], { weights, bonuses }: Query, limit: number): Hit[] {
  const segments = searched.map(withRemovals);
  const passages = segments.reduce((sum, { size, removed }) => sum + size - removed.length, 0);
  const meanLength = segments.reduce((sum, { length }) => sum + length, 0) / passages;
  const terms = [...weights, ...bonuses].map(([term, weight]) => ({
    term,
    isBonus: bonuses.has(term),
    weight: weight * inverseFrequency(segments, term, passages),
  }));

  const best: Hit[] = [];
  const toBeat = (): number => best[limit - 1]?.score ?? 0;
  function offer(ofOneDocument: Hit[]): void {
    for (const [rank, hit] of ofOneDocument.sort((a, b) => b.score - a.score).entries()) {
      const score = hit.score / (1 + CROWDING * rank);
      if (score <= toBeat()) break;
      best.splice(best.findLastIndex((other) => other.score >= score) + 1, 0, { ...hit, score });
      best.length = Math.min(best.length, limit);
    }
  }

  for (const { id, size, postings, isRemoved } of segments) {
    const scores = new Float64Array(size);
    const documentStarts = new Int32Array(size);
    for (const { term, isBonus, weight } of terms) {
      const packed = postings.get(term);
      if (!packed) continue;
      readPostings(packed, (ordinal, frequency, length, position) => {
        if (isBonus && !scores[ordinal]) return;
        const saturated = (frequency * (K1 + 1)) / (frequency + K1 * (1 - B + (B * length) / meanLength));
        scores[ordinal] = (scores[ordinal] ?? 0) + weight * saturated;
        documentStarts[ordinal] = ordinal - position;
      });
    }
    let ofOneDocument: Hit[] = [];
    for (let ordinal = 0; ordinal < size; ordinal++) {
      const score = scores[ordinal] ?? 0;
      if (score <= toBeat() || isRemoved[ordinal]) continue;
      if (ofOneDocument[0] && documentStarts[ofOneDocument[0].ordinal] !== documentStarts[ordinal]) {
        offer(ofOneDocument);
        ofOneDocument = [];
      }
      ofOneDocument.push({ segmentId: id, ordinal, score });
    }
    offer(ofOneDocument);
  }
  return best;
}
