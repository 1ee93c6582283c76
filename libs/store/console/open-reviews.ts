import { z } from 'zod';
import { readEach } from '../json-column.js';
import type { ReviewItem } from '../records.js';
import { parseReviewItem } from '../schemas/reviews.js';
import { queryRows, type Sql, sql } from '../sql.js';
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

const reviewRow = z.object({ id: z.string(), createdAt: z.date(), item: z.string() });

/** Oldest first. */
export async function openReviews({ prisma, log }: Store, scope: Scope, limit: number): Promise<OpenReview[]> {
  const rows = await queryRows(
    prisma,
    reviewRow,
    sql`
    SELECT review.id, created_at AS "createdAt", item FROM ${open(scope)} ORDER BY created_at, review.id LIMIT ${limit}`,
  );
  return readEach(log, rows, (row) => ({ ...row, item: parseReviewItem(row.item) })).values;
}

const waitingRow = z.object({ count: z.number(), since: z.date().nullable() });
export type Waiting = z.infer<typeof waitingRow>;

export async function countOpenReviews({ prisma }: Store, scope: Scope): Promise<Waiting> {
  const [row] = await queryRows(
    prisma,
    waitingRow,
    sql`
    SELECT count(*)::int AS count, min(created_at) AS since FROM ${open(scope)}`,
  );
  return row ?? { count: 0, since: null };
}
