import type { Store } from './store.js';

/** What is waiting now, across the whole fleet. An age is that of the oldest, and 0 where nothing waits. */
export interface Backlog {
  queued: number;
  queuedSeconds: number;
  running: number;
  reviews: number;
  reviewSeconds: number;
  outbox: number;
  outboxSeconds: number;
}

export async function readBacklog({ prisma }: Store): Promise<Backlog> {
  const [row] = await prisma.$queryRaw<Backlog[]>`
    SELECT * FROM (
      SELECT count(*) FILTER (WHERE NOT leased)::int AS queued, count(*) FILTER (WHERE leased)::int AS running,
        coalesce(extract(epoch FROM now() - min(due_at) FILTER (WHERE NOT leased)), 0)::float8 AS "queuedSeconds"
      FROM (SELECT due_at, coalesce(lease_until > now(), false) AS leased FROM session WHERE due_at IS NOT NULL) AS due
    ) AS sessions, (
      SELECT count(*)::int AS reviews, coalesce(extract(epoch FROM now() - min(created_at)), 0)::float8 AS "reviewSeconds"
      FROM review WHERE decision IS NULL
    ) AS reviews, (
      SELECT count(*)::int AS outbox, coalesce(extract(epoch FROM now() - min(created_at)), 0)::float8 AS "outboxSeconds"
      FROM outbox WHERE state IN ('pending', 'sending')
    ) AS parts`;
  if (!row) throw new Error('Reading the backlog gave no result');
  return row;
}

export async function ping({ prisma }: Store): Promise<void> {
  await prisma.$executeRaw`SELECT`;
}
