// Writes a source's index. A sync stages segments, which no search sees, and then publishes them all at once.
import { z } from 'zod';
import type { Prisma } from '../generated/client.js';
import { queryRows, sql } from '../sql.js';
import type { Store } from '../store.js';
import { passageRow, type StoredPassage, storedPassage } from './passages.js';
import { fenced, type Problem, recordEnding, type SourceLease } from './sources.js';

/** One version of a file or page. */
export interface DocumentVersion {
  name: string;
  stamp: string;
  hash: string;
}

export interface StoredDocument extends DocumentVersion {
  id: number;
  segmentId: number;
}

export interface NewSegment {
  /** Each has `count` of the passages, from the ordinal `first`, with `length` terms in all. */
  documents: (DocumentVersion & { first: number; count: number; length: number })[];
  passages: StoredPassage[];
  postings: Iterable<{ term: string; packed: Uint8Array }>;
}

export interface SegmentSize {
  id: number;
  size: number;
  /** How many of its passages are left. */
  live: number;
}

/** Small enough that preparing a statement does not hold up the process. */
const PASSAGES_AT_ONCE = 500;
const ROWS_AT_ONCE = 4000;

function* chunksOf<T>(items: Iterable<T>, size: number): Generator<T[]> {
  let chunk: T[] = [];
  for (const item of items) {
    if (chunk.push(item) < size) continue;
    yield chunk;
    chunk = [];
  }
  if (chunk.length > 0) yield chunk;
}

export const stageSegment = (
  store: Store,
  lease: SourceLease,
  { documents, passages, postings }: NewSegment,
): Promise<void> =>
  fenced(store, lease, async (transaction) => {
    const length = documents.reduce((sum, document) => sum + document.length, 0);
    const { id } = await transaction.knowledgeSegment.create({
      data: { sourceId: lease.sourceId, size: passages.length, length },
      select: { id: true },
    });
    for (const chunk of chunksOf(documents, ROWS_AT_ONCE)) {
      await transaction.$executeRaw`
        INSERT INTO knowledge_document (segment_id, name, stamp, hash, first, count, length)
        SELECT ${id}::int, * FROM json_to_recordset(${JSON.stringify(chunk)}::json)
          AS given (name text, stamp text, hash text, first int, count int, length int)`;
    }
    for (const chunk of chunksOf(passages.entries(), PASSAGES_AT_ONCE)) {
      const rows = chunk.map(([ordinal, passage]) => ({ ...passage, ordinal }));
      await transaction.$executeRaw`
        INSERT INTO knowledge_passage (segment_id, ordinal, key, document, titles, place, text)
        SELECT ${id}::int, * FROM json_to_recordset(${JSON.stringify(rows)}::json)
          AS given (ordinal int, key text, document text, titles text, place text, text text)`;
    }
    for (const chunk of chunksOf(postings, ROWS_AT_ONCE)) {
      const rows = chunk.map(({ term, packed }) => ({ term, packed: Buffer.from(packed).toString('base64') }));
      await transaction.$executeRaw`
        INSERT INTO knowledge_postings (segment_id, term, packed)
        SELECT ${id}::int, term, decode(packed, 'base64')
        FROM json_to_recordset(${JSON.stringify(rows)}::json) AS given (term text, packed text)`;
    }
  });

export async function segmentSizes({ prisma }: Store, sourceId: string): Promise<SegmentSize[]> {
  return queryRows(
    prisma,
    z.object({ id: z.number(), size: z.number(), live: z.number() }),
    sql`SELECT id, size, size - cardinality(removed) AS live FROM knowledge_segment WHERE source_id = ${sourceId} ORDER BY id`,
  );
}

const documentRow = z.object({
  id: z.number(),
  segmentId: z.number(),
  name: z.string(),
  stamp: z.string(),
  hash: z.string(),
});

export const documentsIn = ({ prisma }: Store, segmentId: number): Promise<StoredDocument[]> =>
  queryRows(
    prisma,
    documentRow,
    sql`SELECT id, segment_id AS "segmentId", name, stamp, hash FROM knowledge_document WHERE segment_id = ${segmentId} ORDER BY id`,
  );

export async function* passagesIn({ prisma }: Store, { id, size }: SegmentSize): AsyncGenerator<StoredPassage> {
  for (let from = 0; from < size; from += PASSAGES_AT_ONCE) {
    const query = sql`
      SELECT * FROM knowledge_passage
      WHERE segment_id = ${id} AND ordinal >= ${from} AND ordinal < ${from + PASSAGES_AT_ONCE} ORDER BY ordinal`;
    yield* (await queryRows(prisma, passageRow, query)).map(storedPassage);
  }
}

async function dropSegment(transaction: Prisma.TransactionClient, segmentId: number): Promise<void> {
  await transaction.knowledgePostings.deleteMany({ where: { segmentId } });
  await transaction.knowledgePassage.deleteMany({ where: { segmentId } });
  await transaction.knowledgeDocument.deleteMany({ where: { segmentId } });
  await transaction.knowledgeSegment.deleteMany({ where: { id: segmentId } });
}

async function dropDocuments(transaction: Prisma.TransactionClient, segmentId: number, ids: number[]): Promise<void> {
  if (ids.length === (await transaction.knowledgeDocument.count({ where: { segmentId } })))
    return dropSegment(transaction, segmentId);
  await transaction.$executeRaw`
    WITH documents AS (
      DELETE FROM knowledge_document WHERE id = ANY(${ids}::int[]) RETURNING first, count, length
    ), passages AS (
      DELETE FROM knowledge_passage WHERE segment_id = ${segmentId}
        AND ordinal = ANY(ARRAY(SELECT generate_series(first, first + count - 1) FROM documents))
      RETURNING ordinal
    )
    UPDATE knowledge_segment SET
      removed = removed || ARRAY(SELECT ordinal FROM passages),
      length = length - (SELECT coalesce(sum(length), 0) FROM documents)
    WHERE id = ${segmentId}`;
}

export interface Publication {
  /** Versions that were replaced, or whose file or page is gone. */
  dropped: StoredDocument[];
  /** Documents that have a new stamp and the same content. */
  restamped?: Pick<StoredDocument, 'id' | 'stamp'>[];
  /** Given when this ends a sync. */
  problems?: Problem[];
}

/** Shows searches all that was staged, and takes away what it replaces, at one moment. */
export const publish = (
  store: Store,
  lease: SourceLease,
  { dropped, restamped = [], problems }: Publication,
): Promise<void> =>
  fenced(store, lease, async (transaction) => {
    const bySegment = new Map<number, number[]>(dropped.map(({ segmentId }) => [segmentId, []]));
    for (const { id, segmentId } of dropped) bySegment.get(segmentId)?.push(id);
    for (const [segmentId, ids] of bySegment) await dropDocuments(transaction, segmentId, ids);
    for (const chunk of chunksOf(restamped, ROWS_AT_ONCE)) {
      await transaction.$executeRaw`
        UPDATE knowledge_document AS document SET stamp = given.stamp
        FROM json_to_recordset(${JSON.stringify(chunk)}::json) AS given (id int, stamp text) WHERE document.id = given.id`;
    }
    await transaction.knowledgeSegment.updateMany({
      where: { sourceId: lease.sourceId, published: false },
      data: { published: true },
    });
    if (problems) await recordEnding(transaction, lease, { problems });
  });

export async function dropSource(store: Store, lease: SourceLease): Promise<void> {
  const { sourceId, epoch } = lease;
  await fenced(store, lease, async (transaction) => {
    const segments = await transaction.knowledgeSegment.findMany({ where: { sourceId }, select: { id: true } });
    for (const { id } of segments) await dropSegment(transaction, id);
    await transaction.knowledgeSource.updateMany({ where: { id: sourceId }, data: { syncedAt: null, triedAt: null } });
  });
  await store.prisma.knowledgeSource.deleteMany({ where: { id: sourceId, epoch } });
}
