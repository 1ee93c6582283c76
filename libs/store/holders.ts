import { z } from 'zod';
import { idRow, inMs, queryRows, sql } from './sql.js';
import type { Store } from './store.js';

// A process keeps an advisory lock on its listening connection, and names it in each lease that it takes. Postgres frees
// that lock as soon as the process is dead, which is well before its leases run out.

/** The first half of each of these locks' keys. */
export const HOLDER_LOCKS = 0x41676174;

/** After a restart of Postgres, living processes need time to take their locks again. */
const SETTLE_MS = 10_000;

const holderRow = z.object({ holder: z.number() });

/** The processes that have a live lease, and have lost their lock. */
export async function absentHolders({ prisma }: Store): Promise<number[]> {
  const rows = await queryRows(
    prisma,
    holderRow,
    sql`
    SELECT DISTINCT holder FROM session
    WHERE due_at IS NOT NULL AND lease_until > now() AND holder IS NOT NULL
      AND pg_postmaster_start_time() < ${inMs(-SETTLE_MS)}
      AND holder NOT IN (
        SELECT objid::int8 FROM pg_locks WHERE locktype = 'advisory' AND classid = ${HOLDER_LOCKS}::int8::oid
      )`,
  );
  return rows.map(({ holder }) => holder);
}

/**
 * Ends the leases of these processes, and gives their sessions. A lease under which a resource is locked runs its full
 * time, since a holder that has only lost its connection may still be using that resource.
 */
export async function endLeasesOf({ prisma }: Store, holders: number[]): Promise<string[]> {
  const rows = await queryRows(
    prisma,
    idRow,
    sql`
    UPDATE session SET lease_until = ${inMs(0)}
    WHERE id IN (
      SELECT id FROM session WHERE due_at IS NOT NULL AND lease_until > now() AND holder = ANY (${holders}::int[])
        AND NOT EXISTS (SELECT FROM resource_lock WHERE (session_id, resource_lock.epoch) = (id, session.epoch))
      FOR UPDATE SKIP LOCKED
    )
    RETURNING id`,
  );
  return rows.map(({ id }) => id);
}

/** For a database that has only just been started, on which no worker can be at work. Gives the sessions that had a lease. */
export async function endSessionLeases({ prisma }: Store): Promise<string[]> {
  const rows = await queryRows(
    prisma,
    idRow,
    sql`UPDATE session SET lease_until = ${inMs(0)} WHERE due_at IS NOT NULL AND lease_until IS NOT NULL RETURNING id`,
  );
  return rows.map(({ id }) => id);
}
