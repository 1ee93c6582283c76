import { z } from 'zod';
import { MODEL_COMPONENTS } from '../core/outage.js';
import { queuedAt, runningAt } from './due.js';
import { databaseNow, queryRows, sql } from './sql.js';
import type { Store } from './store.js';

/** What is waiting now, across the whole fleet. An age is that of the oldest, and 0 where nothing waits. */
export interface Backlog {
  queued: number;
  queuedSeconds: number;
  running: number;
  parked: number;
  reviews: number;
  reviewSeconds: number;
  outbox: number;
  outboxSeconds: number;
  /** Answers of which a part has failed, and has not been sent again. */
  undelivered: number;
  /** The models and judges that have an open outage. */
  modelsDown: number;
}

export async function readBacklog({ prisma }: Store): Promise<Backlog> {
  const now = await databaseNow(prisma);
  const secondsSince = (time: Date | null): number => (time ? Math.max(0, now.getTime() - time.getTime()) / 1000 : 0);
  const oldest = { _count: true, _min: { createdAt: true } } as const;
  const [queued, running, parked, reviews, outbox, undelivered, modelsDown] = await prisma.$transaction([
    prisma.session.aggregate({ where: queuedAt(now), _count: true, _min: { dueAt: true } }),
    prisma.session.count({ where: runningAt(now) }),
    prisma.session.count({ where: { line: { not: null }, dueAt: null } }),
    prisma.review.aggregate({ where: { decision: null }, ...oldest }),
    prisma.outbox.aggregate({ where: { state: { in: ['pending', 'sending'] } }, ...oldest }),
    prisma.turn.count({ where: { delivery: 'failed' } }),
    prisma.outage.count({ where: { component: { in: MODEL_COMPONENTS }, endedAt: null } }),
  ]);
  return {
    queued: queued._count,
    queuedSeconds: secondsSince(queued._min.dueAt),
    running,
    parked,
    reviews: reviews._count,
    reviewSeconds: secondsSince(reviews._min.createdAt),
    outbox: outbox._count,
    outboxSeconds: secondsSince(outbox._min.createdAt),
    undelivered,
    modelsDown,
  };
}

const readOnlyRow = z.object({ readOnly: z.boolean() });

/** Whether Postgres refuses writes, as a standby does, and a managed server whose storage has run out. */
export async function isReadOnly({ prisma }: Store): Promise<boolean> {
  const query = sql`SELECT current_setting('transaction_read_only')::boolean AS "readOnly"`;
  return (await queryRows(prisma, readOnlyRow, query)).some(({ readOnly }) => readOnly);
}
