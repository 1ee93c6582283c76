import { z } from 'zod';
import type { SessionLease } from '../core/lease.js';
import { LeaseLost } from '../core/lease.js';
import { idRow, inMs, queryRows, type Sql, sql } from './sql.js';
import type { Store } from './store.js';

// A parked turn's session stands in a line, which is named for what it waits for. It has an alarm, at which it is woken
// to try again. Whoever gives that thing back brings the first alarm in the line forward.

/** Where a session stands. One that is in no line stands behind all who are. */
export interface Standing {
  /** How many have waited longer, in each line. */
  ahead(line: string): number;
  /** Missing if it is in no line. */
  waitedMs?: number;
}

const standingRow = z.object({ waitedMs: z.number().nullable(), ahead: z.record(z.string(), z.number()) });

async function standingIn({ prisma }: Store, sessionId: string, lines: readonly string[]): Promise<Standing> {
  const [row] = await queryRows(
    prisma,
    standingRow,
    sql`
    SELECT (extract(epoch FROM now() - line_since) * 1000)::float8 AS "waitedMs", (
      SELECT coalesce(json_object_agg(line, count), '{}') FROM (
        SELECT line, count(*) FROM session
        WHERE line = ANY (${lines}::text[]) AND (line_since, id) < (coalesce(own.line_since, 'infinity'), own.id)
        GROUP BY line
      ) AS counted
    ) AS ahead
    FROM session AS own WHERE id = ${sessionId}`,
  );
  return { ahead: (line) => row?.ahead[line] ?? 0, waitedMs: row?.waitedMs ?? undefined };
}

/** A session that is in a line already keeps its seniority. The commit that finds its turn no longer parked takes it out. */
export async function joinLine(
  { prisma }: Store,
  { sessionId, epoch }: SessionLease,
  line: string,
  wakeInMs: number,
): Promise<void> {
  const joined = await prisma.$executeRaw`
    UPDATE session SET line = ${line}, line_since = coalesce(line_since, now()), wake_at = ${inMs(wakeInMs)}
    WHERE id = ${sessionId} AND epoch = ${epoch}`;
  if (joined === 0) throw new LeaseLost('The session has passed to another process');
}

export async function leaveLine({ prisma }: Store, { sessionId, epoch }: SessionLease): Promise<void> {
  await prisma.session.updateMany({
    where: { id: sessionId, epoch },
    data: { line: null, lineSince: null, wakeAt: null },
  });
}

/** A statement that wakes whoever has waited longest in these lines, of those who are still asleep. */
export const callNext = (lines: readonly string[]): Sql => sql`
  UPDATE session SET wake_at = ${inMs(0)} WHERE id = (
    SELECT id FROM session WHERE line = ANY (${lines}::text[]) AND wake_at > now() ORDER BY line_since, id LIMIT 1
  )`;

/** A statement that wakes a whole line. A session that is being written to is passed over, and keeps its own alarm. */
export const callAll = (line: string): Sql => sql`
  UPDATE session SET wake_at = ${inMs(0)}
  WHERE id IN (SELECT id FROM session WHERE line = ${line} AND wake_at > now() FOR UPDATE SKIP LOCKED)`;

/** The alarm is for when nobody calls, as when the holder has died. The first in a line look most often. */
const alarmMs = (ahead: number, waitedMs: number): number => Math.min(30_000, 2000 * (ahead + 1) + waitedMs / 10);

/**
 * Gets something scarce, in order of arrival. `attempt` gives either that or the line to wait in, and must leave enough
 * for those ahead. Without `got`, the session has joined that line.
 */
export async function inLine<Got>(
  store: Store,
  lease: SessionLease,
  lines: readonly string[],
  attempt: (standing: Standing) => Promise<{ got: Got } | { line: string }>,
): Promise<{ got: Got; hasWaited: boolean } | { waitedMs: number }> {
  let standing = await standingIn(store, lease.sessionId, lines);
  let result = await attempt(standing);
  if ('line' in result) {
    await joinLine(store, lease, result.line, alarmMs(standing.ahead(result.line), standing.waitedMs ?? 0));
    // It may have been given back just before the session joined, and then nobody was called.
    standing = await standingIn(store, lease.sessionId, lines);
    result = await attempt(standing);
  }
  if ('line' in result) return { waitedMs: standing.waitedMs ?? 0 };
  const hasWaited = standing.waitedMs !== undefined;
  if (hasWaited) await leaveLine(store, lease);
  return { got: result.got, hasWaited };
}

const alarmsRow = z.object({
  woken: z.array(idRow.extend({ line: z.string() })),
  nextInMs: z.number().nullable(),
});

/** `woken` are in order of their arrival. `nextInMs` is when the next alarm is due, if any is set. */
export type Alarms = z.infer<typeof alarmsRow>;

/** Makes the sessions whose alarms have gone off due: all of them, or `only` this one. */
export async function ringAlarms({ prisma }: Store, only?: string): Promise<Alarms> {
  const [row] = await queryRows(
    prisma,
    alarmsRow,
    sql`
    WITH rung AS (
      UPDATE session SET wake_at = NULL, events = events + 1, due_at = coalesce(due_at, now())
      WHERE id IN (
        SELECT id FROM session WHERE line IS NOT NULL AND wake_at <= now() AND id = coalesce(${only ?? null}, id)
        FOR UPDATE SKIP LOCKED
      )
      RETURNING id, line, line_since
    )
    SELECT (SELECT coalesce(json_agg(rung ORDER BY line_since, id), '[]') FROM rung) AS woken, (
      SELECT (extract(epoch FROM min(wake_at) - now()) * 1000)::float8 FROM session
      WHERE line IS NOT NULL AND id NOT IN (SELECT id FROM rung)
    ) AS "nextInMs"`,
  );
  return row ?? { woken: [], nextInMs: null };
}
