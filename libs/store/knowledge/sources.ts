import { z } from 'zod';
import { LeaseLost } from '../../core/lease.js';
import type { Prisma } from '../generated/client.js';
import { jsonColumn, schemaOf } from '../json-column.js';
import { databaseNow, idRow, inMs, queryRows, sql, TRANSACTION_LIMITS } from '../sql.js';
import type { Store } from '../store.js';

/** The right to change one source's index. */
export interface SourceLease {
  sourceId: string;
  epoch: number;
}

/** A file, folder or page that could not be read. With a `stamp`, trying again is of no use until it changes. */
export interface Problem {
  document: string;
  message: string;
  stamp?: string;
}

export interface SourceState {
  documents: number;
  passages: number;
  /** When a sync last ended well. */
  syncedAt?: Date;
  isSyncing: boolean;
  /** Why the last sync could not read the source at all. */
  failure?: string;
  problems: Problem[];
}

/** Each statement in such a transaction still has the usual limit. */
const WRITE_LIMITS = { ...TRANSACTION_LIMITS, timeout: 600_000 };

const epochRow = z.object({ epoch: z.number() });
const parseProblems = jsonColumn(
  'knowledge_source.problems',
  schemaOf<Problem[]>()(z.array(z.object({ document: z.string(), message: z.string(), stamp: z.string().optional() }))),
);

/** When a sync is due: this long after one that ended well, and after one that failed. */
export interface Due {
  refreshMs: number;
  retryMs: number;
}

/** Returns nothing while another lease is live, or if no sync is due. */
export async function claimSource(
  { prisma }: Store,
  sourceId: string,
  ttlMs: number,
  { refreshMs, retryMs }: Due = { refreshMs: 0, retryMs: 0 },
): Promise<SourceLease | undefined> {
  const [row] = await queryRows(
    prisma,
    epochRow,
    sql`
    INSERT INTO knowledge_source AS source (id, epoch, lease_until) VALUES (${sourceId}, 1, ${inMs(ttlMs)})
    ON CONFLICT (id) DO UPDATE SET epoch = source.epoch + 1, lease_until = excluded.lease_until
    WHERE source.lease_until <= now() AND (
      source.tried_at IS NULL
      OR source.tried_at <= CASE WHEN source.failure IS NULL THEN ${inMs(-refreshMs)} ELSE ${inMs(-retryMs)} END
    )
    RETURNING epoch`,
  );
  return row && { sourceId, epoch: row.epoch };
}

export async function renewSource(
  { prisma }: Store,
  { sourceId, epoch }: SourceLease,
  ttlMs: number,
): Promise<boolean> {
  const renewed = await prisma.$executeRaw`
    UPDATE knowledge_source SET lease_until = ${inMs(ttlMs)} WHERE id = ${sourceId} AND epoch = ${epoch}`;
  return renewed > 0;
}

/** The epoch moves on, so that a renewal that is still on its way has no effect. */
export async function releaseSource({ prisma }: Store, { sourceId, epoch }: SourceLease): Promise<void> {
  await prisma.knowledgeSource.updateMany({
    where: { id: sourceId, epoch },
    data: { epoch: epoch + 1, leaseUntil: new Date(0) },
  });
}

/**
 * Runs `write` in a transaction that commits only if nobody has taken the lease over. The source's row is locked last,
 * so that the lease can be renewed meanwhile.
 */
export const fenced = <T>(
  { prisma }: Store,
  { sourceId, epoch }: SourceLease,
  write: (transaction: Prisma.TransactionClient) => Promise<T>,
): Promise<T> =>
  prisma.$transaction(async (transaction) => {
    const result = await write(transaction);
    const held = await transaction.knowledgeSource.updateMany({ where: { id: sourceId, epoch }, data: { epoch } });
    if (held.count === 0) throw new LeaseLost('Another process has taken over the sync');
    return result;
  }, WRITE_LIMITS);

export type SyncEnding = { failure: string } | { problems: Problem[] };

export async function recordEnding(
  transaction: Prisma.TransactionClient,
  { sourceId }: SourceLease,
  ending: SyncEnding,
): Promise<void> {
  const now = await databaseNow(transaction);
  const data =
    'failure' in ending ? ending : { failure: null, syncedAt: now, problems: JSON.stringify(ending.problems) };
  await transaction.knowledgeSource.updateMany({ where: { id: sourceId }, data: { ...data, triedAt: now } });
}

export const recordFailure = (store: Store, lease: SourceLease, failure: string): Promise<void> =>
  fenced(store, lease, (transaction) => recordEnding(transaction, lease, { failure }));

const stateRow = z.object({
  synced_at: z.date().nullable(),
  is_syncing: z.boolean(),
  failure: z.string().nullable(),
  problems: z.string(),
  documents: z.number(),
  passages: z.number(),
});

export async function sourceState({ prisma }: Store, sourceId: string): Promise<SourceState> {
  const [row] = await queryRows(
    prisma,
    stateRow,
    sql`
    SELECT synced_at, lease_until > now() AS is_syncing, failure, problems, totals.*
    FROM knowledge_source, (
      SELECT count(*)::int AS documents, coalesce(sum(document.count), 0)::int AS passages
      FROM knowledge_segment AS segment JOIN knowledge_document AS document ON document.segment_id = segment.id
      WHERE segment.source_id = ${sourceId} AND segment.published
    ) AS totals
    WHERE id = ${sourceId}`,
  );
  return {
    documents: row?.documents ?? 0,
    passages: row?.passages ?? 0,
    syncedAt: row?.synced_at ?? undefined,
    isSyncing: row?.is_syncing ?? false,
    failure: row?.failure ?? undefined,
    problems: row ? parseProblems(row.problems) : [],
  };
}

export async function syncedSourceIds({ prisma }: Store, ids: string[]): Promise<string[]> {
  const where = { id: { in: ids }, syncedAt: { not: null } };
  return (await prisma.knowledgeSource.findMany({ where, select: { id: true } })).map(({ id }) => id);
}

/** Notes that these sources are in use, and returns the others that no process has used for `graceMs`. */
export async function unwantedSourceIds({ prisma }: Store, wanted: string[], graceMs: number): Promise<string[]> {
  await prisma.$executeRaw`UPDATE knowledge_source SET wanted_at = now() WHERE id = ANY(${wanted}::text[])`;
  const rows = await queryRows(prisma, idRow, sql`SELECT id FROM knowledge_source WHERE wanted_at < ${inMs(-graceMs)}`);
  return rows.map(({ id }) => id);
}
