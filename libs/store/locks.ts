import { z } from 'zod';
import type { SessionLease } from '../core/lease.js';
import { IS_CLAIMABLE } from './due.js';
import { callNext } from './lines.js';
import { idRow, inMs, queryRows, type Sql, sql } from './sql.js';
import type { Store } from './store.js';

/** A query for the resources that begin with `prefix` and that a live lease holds. */
export const liveLocksQuery = (prefix: string): Sql => sql`
  SELECT resource FROM resource_lock AS held JOIN session AS holding ON (holding.id, holding.epoch) = (session_id, held.epoch)
  WHERE starts_with(resource, ${prefix}) AND holding.lease_until > now()`;

/** Whether the lease behind the lock `held` has ended. */
const HOLDER_IS_DEAD: Sql = sql`NOT EXISTS (
  SELECT FROM session WHERE id = held.session_id AND epoch = held.epoch AND lease_until > now()
)`;

const lockRow = z.object({ resource: z.string() });

export const liveLocks = async ({ prisma }: Store, prefix: string): Promise<string[]> =>
  (await queryRows(prisma, lockRow, liveLocksQuery(prefix))).map(({ resource }) => resource);

/** Takes the lock unless another live lease holds it. */
export async function tryLock(
  { prisma }: Store,
  { sessionId, epoch }: SessionLease,
  resource: string,
): Promise<boolean> {
  // The holder is judged dead only on the evidence of this statement's snapshot. One that took the lock after the
  // snapshot is not in `dead`, and so keeps it.
  const taken = await prisma.$executeRaw`
    WITH dead AS (
      SELECT held.session_id, held.epoch FROM resource_lock AS held
      WHERE resource = ${resource} AND ${HOLDER_IS_DEAD}
    )
    INSERT INTO resource_lock (resource, session_id, epoch) VALUES (${resource}, ${sessionId}, ${epoch})
    ON CONFLICT (resource) DO UPDATE SET session_id = excluded.session_id, epoch = excluded.epoch
    WHERE (resource_lock.session_id, resource_lock.epoch) IN (SELECT * FROM dead)
      OR (resource_lock.session_id, resource_lock.epoch) = (excluded.session_id, excluded.epoch)`;
  return taken > 0;
}

/** Frees locks, and wakes the next in the `line` of those who wait for them. */
export async function unlock(
  { prisma }: Store,
  { sessionId, epoch }: SessionLease,
  resources: string[],
  line?: string,
): Promise<void> {
  await prisma.resourceLock.deleteMany({ where: { resource: { in: resources }, sessionId, epoch } });
  // This is a statement of its own, so that whoever joins the line too late to be seen here finds the lock free.
  if (line !== undefined) await prisma.$executeRaw(callNext([line]));
}

/** The places of a tool's lock are named after its line, which begins with this. */
export const LOCK_LINES = 'lock ';

/** Wakes the first in each line whose lock nobody holds. Nobody calls them if the holder has died, or the last to be called was stopped. */
export async function callForFreeLocks({ prisma }: Store): Promise<void> {
  await prisma.$executeRaw`
    WITH first AS (
      SELECT DISTINCT ON (line) id FROM session WHERE line IS NOT NULL AND starts_with(line, ${LOCK_LINES})
      ORDER BY line, line_since, id
    ), held AS (${liveLocksQuery(LOCK_LINES)})
    UPDATE session SET wake_at = ${inMs(0)} WHERE id IN (
      SELECT id FROM session WHERE id IN (SELECT id FROM first) AND wake_at > now()
        AND NOT EXISTS (SELECT FROM held WHERE starts_with(resource, line))
      FOR UPDATE SKIP LOCKED
    )`;
}

/** A lock that is named after a session is never asked for again once its holder has died. */
export async function dropDeadLocks({ prisma }: Store): Promise<void> {
  await prisma.$executeRaw`
    DELETE FROM resource_lock WHERE (resource, session_id, epoch) IN (
      SELECT resource, session_id, epoch FROM resource_lock AS held WHERE ${HOLDER_IS_DEAD}
    )`;
}

/** The sessions in locks' lines that were woken a while ago and are still queued, in order of arrival. */
export async function stalledInLockLines({ prisma }: Store, olderThanMs: number, limit: number): Promise<string[]> {
  const rows = await queryRows(
    prisma,
    idRow,
    sql`
    SELECT id FROM session
    WHERE line IS NOT NULL AND starts_with(line, ${LOCK_LINES}) AND ${IS_CLAIMABLE} AND due_at < ${inMs(-olderThanMs)}
    ORDER BY line_since LIMIT ${limit}`,
  );
  return rows.map(({ id }) => id);
}
