// A term's postings list the passages of a segment that have it, in order. Each is four numbers of seven bits a byte:
// the step from the ordinal before, how often the term occurs, the passage's length in terms, and its position in its
// document. A search therefore needs nothing but the postings of its own terms.

interface Packing {
  bytes: Uint8Array;
  used: number;
  lastOrdinal: number;
  /** How often the term occurs in the passage that is being added. */
  frequency: number;
}

/** Four numbers of five bytes. */
const MAX_POSTING_BYTES = 20;

function pack(packing: Packing, value: number): void {
  let rest = value;
  for (; rest > 127; rest >>>= 7) packing.bytes[packing.used++] = (rest & 127) | 128;
  packing.bytes[packing.used++] = rest;
}

export interface PostingsWriter {
  /** Adds the next passage. `position` counts from 0 in each document. */
  add(terms: string[], position: number): void;
  termCount(): number;
  packed(): Generator<{ term: string; packed: Uint8Array }>;
}

export function createPostingsWriter(): PostingsWriter {
  const byTerm = new Map<string, Packing>();
  let ordinal = 0;
  return {
    add(terms, position) {
      const met: Packing[] = [];
      for (const term of terms) {
        let packing = byTerm.get(term);
        if (!packing) {
          packing = { bytes: new Uint8Array(MAX_POSTING_BYTES), used: 0, lastOrdinal: 0, frequency: 0 };
          byTerm.set(term, packing);
        }
        if (packing.frequency++ === 0) met.push(packing);
      }
      for (const packing of met) {
        if (packing.used + MAX_POSTING_BYTES > packing.bytes.length) {
          const larger = new Uint8Array(packing.bytes.length * 2);
          larger.set(packing.bytes);
          packing.bytes = larger;
        }
        pack(packing, ordinal - packing.lastOrdinal);
        pack(packing, packing.frequency);
        pack(packing, terms.length);
        pack(packing, position);
        packing.lastOrdinal = ordinal;
        packing.frequency = 0;
      }
      ordinal++;
    },
    termCount: () => byTerm.size,
    *packed() {
      for (const [term, { bytes, used }] of byTerm) yield { term, packed: bytes.subarray(0, used) };
    },
  };
}

export function readPostings(
  packed: Uint8Array,
  visit: (ordinal: number, frequency: number, length: number, position: number) => void,
): void {
  let at = 0;
  function next(): number {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = packed[at++] ?? 0;
      value |= (byte & 127) << shift;
      if (byte < 128) return value;
    }
  }
  for (let ordinal = 0; at < packed.length; ) {
    ordinal += next();
    visit(ordinal, next(), next(), next());
  }
}
