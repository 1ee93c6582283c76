import type { ReviewItem } from '../records.js';
import { type Sql, sql } from '../sql.js';
import type { Store } from '../store.js';
import { type Scope, within } from './scope.js';

export interface OpenReview {
  id: string;
  createdAt: Date;
  item: ReviewItem;
}

const open = (scope: Scope): Sql =>
  scope === 'all'
    ? sql`review WHERE decision IS NULL`
    : sql`review JOIN turn ON turn.id = turn_id WHERE decision IS NULL AND ${within(scope)}`;

/** Oldest first. */
export async function openReviews({ prisma }: Store, scope: Scope, limit: number): Promise<OpenReview[]> {
  const rows = await prisma.$queryRaw<(Omit<OpenReview, 'item'> & { item: string })[]>`
    SELECT review.id, created_at AS "createdAt", item FROM ${open(scope)} ORDER BY created_at, review.id LIMIT ${limit}`;
  return rows.map((row) => ({ ...row, item: JSON.parse(row.item) }));
}

export interface Waiting {
  count: number;
  since: Date | null;
}

export async function countOpenReviews({ prisma }: Store, scope: Scope): Promise<Waiting> {
  const [row] = await prisma.$queryRaw<Waiting[]>`
    SELECT count(*)::int AS count, min(created_at) AS since FROM ${open(scope)}`;
  return row ?? { count: 0, since: null };
}
