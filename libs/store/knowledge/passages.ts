// Reads the published index.
import { z } from 'zod';
import type { Passage } from '../../core/passage.js';
import { jsonColumn } from '../json-column.js';
import { queryRows, sql, TRANSACTION_LIMITS } from '../sql.js';
import type { Store } from '../store.js';

export type StoredPassage = Pick<Passage, 'key' | 'document' | 'titles' | 'place' | 'text'>;

export interface PassageAddress {
  segmentId: number;
  ordinal: number;
}

export interface FoundPassage extends StoredPassage, PassageAddress {
  sourceId: string;
}

/** A segment, with the postings of the terms that were asked for. */
export interface SearchedSegment {
  id: number;
  size: number;
  removed: number[];
  /** How many terms its passages have in all. */
  length: number;
  postings: Map<string, Uint8Array>;
}

/** The index as it was at one moment, whatever a sync publishes meanwhile. */
export interface Snapshot {
  segments(terms: string[]): Promise<SearchedSegment[]>;
  passagesAt(addresses: PassageAddress[]): Promise<FoundPassage[]>;
}

const parseTitles = jsonColumn('knowledge_passage.titles', z.array(z.string()));

export const passageRow = z.object({
  key: z.string(),
  document: z.string(),
  titles: z.string(),
  place: z.string().nullable(),
  text: z.string(),
});
const foundRow = passageRow.extend({ source_id: z.string(), segment_id: z.number(), ordinal: z.number() });
const segmentRow = z.object({
  id: z.number(),
  size: z.number(),
  removed: z.array(z.number()),
  length: z.number(),
  postings: z.record(z.string(), z.string()).nullable(),
});

export const storedPassage = ({ key, document, titles, place, text }: z.infer<typeof passageRow>): StoredPassage => ({
  key,
  document,
  titles: parseTitles(titles),
  ...(place !== null && { place }),
  text,
});

const foundPassage = (row: z.infer<typeof foundRow>): FoundPassage => ({
  ...storedPassage(row),
  sourceId: row.source_id,
  segmentId: row.segment_id,
  ordinal: row.ordinal,
});

export const withSnapshot = <T>(
  { prisma }: Store,
  sourceIds: string[],
  use: (snapshot: Snapshot) => Promise<T>,
): Promise<T> =>
  prisma.$transaction(
    (transaction) =>
      use({
        async segments(terms) {
          // Each term is looked up by the primary key, whatever the planner believes of a table that has just grown.
          const query = sql`
            SELECT id, size, removed, length, (
              SELECT json_object_agg(asked, encode(found.packed, 'base64'))
              FROM unnest(${terms}::text[]) AS asked, LATERAL (
                SELECT packed FROM knowledge_postings WHERE segment_id = segment.id AND term = asked LIMIT 1
              ) AS found
            ) AS postings
            FROM knowledge_segment AS segment WHERE source_id = ANY(${sourceIds}::text[]) AND published ORDER BY id`;
          return (await queryRows(transaction, segmentRow, query)).map(({ postings, ...segment }) => ({
            ...segment,
            postings: new Map(
              Object.entries(postings ?? {}).map(([term, text]) => [term, Buffer.from(text, 'base64')]),
            ),
          }));
        },
        async passagesAt(addresses) {
          const query = sql`
            SELECT passage.*, segment.source_id
            FROM json_to_recordset(${JSON.stringify(addresses)}::json) AS asked ("segmentId" int, ordinal int)
            JOIN knowledge_segment AS segment ON segment.id = asked."segmentId", LATERAL (
              SELECT * FROM knowledge_passage WHERE segment_id = segment.id AND ordinal = asked.ordinal LIMIT 1
            ) AS passage`;
          return (await queryRows(transaction, foundRow, query)).map(foundPassage);
        },
      }),
    { ...TRANSACTION_LIMITS, isolationLevel: 'RepeatableRead' },
  );

export async function passagesWithKeys(
  { prisma }: Store,
  sourceIds: string[],
  keys: readonly string[],
): Promise<FoundPassage[]> {
  const query = sql`
    SELECT passage.*, segment.source_id
    FROM knowledge_passage AS passage JOIN knowledge_segment AS segment ON segment.id = passage.segment_id
    WHERE key = ANY(${keys}::text[]) AND source_id = ANY(${sourceIds}::text[]) AND published`;
  return (await queryRows(prisma, foundRow, query)).map(foundPassage);
}
