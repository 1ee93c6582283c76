import { z } from 'zod';
import { STILL_WAITS } from './inbox.js';
import { databaseNow, idRow, inMs, queryRows, sql, TRANSACTION_LIMITS } from './sql.js';
import type { Store } from './store.js';

const WINDOW_MS = 60_000;

const windowRow = z.object({ until: z.date(), count: z.number(), started: z.array(z.string()) });

/** One sender's minute of alerts. `started` names the session of each that could start a turn at once. */
export type AlertWindow = z.infer<typeof windowRow>;

/**
 * Counts an alert for a session, and gives the window as it was before `started` took it in, which it does if `starts`
 * says so. The row is locked meanwhile, so a fleet keeps one count.
 */
export function countAlert(
  { prisma }: Store,
  key: string,
  sessionId: string,
  starts: (window: AlertWindow) => boolean,
): Promise<AlertWindow> {
  return prisma.$transaction(async (transaction) => {
    const [window] = await queryRows(
      transaction,
      windowRow,
      sql`
      INSERT INTO alert_window AS old (key, until, count, started) VALUES (${key}, ${inMs(WINDOW_MS)}, 1, '{}')
      ON CONFLICT (key) DO UPDATE SET
        until = CASE WHEN old.until > now() THEN old.until ELSE excluded.until END,
        count = CASE WHEN old.until > now() THEN old.count + 1 ELSE 1 END,
        started = CASE WHEN old.until > now() THEN old.started ELSE '{}' END
      RETURNING until, count, started`,
    );
    if (!window) throw new Error('Counting an alert gave no result');
    if (starts(window))
      await transaction.alertWindow.updateMany({ where: { key }, data: { started: { push: sessionId } } });
    return window;
  }, TRANSACTION_LIMITS);
}

export async function dropOldAlertWindows({ prisma }: Store): Promise<void> {
  await prisma.alertWindow.deleteMany({ where: { until: { lt: await databaseNow(prisma) } } });
}

/** Lets the alerts whose minute is over start their turns. Gives the sessions that have become due. */
export async function releaseGathered({ prisma }: Store): Promise<string[]> {
  const rows = await queryRows(
    prisma,
    idRow,
    sql`
    WITH released AS (UPDATE inbox SET gathers_until = NULL WHERE gathers_until <= now() RETURNING session_id)
    UPDATE session SET events = events + 1, due_at = coalesce(due_at, now())
    WHERE id IN (SELECT session_id FROM released)
    RETURNING id`,
  );
  return rows.map(({ id }) => id);
}

const waitingRow = z.object({ rows: z.number(), bytes: z.number() });

/** How much no turn has taken yet, all of which a worker reads when it claims the session. */
export async function waitingIn({ prisma }: Store, sessionId: string): Promise<z.infer<typeof waitingRow>> {
  const [row] = await queryRows(
    prisma,
    waitingRow,
    sql`
    SELECT count(*)::int AS rows, coalesce(sum(octet_length(body)), 0)::float8 AS bytes
    FROM inbox JOIN session ON id = session_id
    WHERE id = ${sessionId} AND ${STILL_WAITS}`,
  );
  return row ?? { rows: 0, bytes: 0 };
}
