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

export async function standingIn({ prisma }: Store, sessionId: string, lines: readonly string[]): Promise<Standing> {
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

/** Wakes those of the first `count` in a line who are still asleep. */
export async function callFirst({ prisma }: Store, line: string, count: number): Promise<void> {
  await prisma.$executeRaw`
    UPDATE session SET wake_at = ${inMs(0)} WHERE id IN (
      SELECT id FROM session WHERE wake_at > now()
        AND id IN (SELECT id FROM session WHERE line = ${line} ORDER BY line_since, id LIMIT ${count})
      FOR UPDATE SKIP LOCKED
    )`;
}

/** A whole line at once would take every lane from new messages, and rush a provider that has only just recovered. */
const CALLS_APART_MS = 40;
const WHOLE_LINE_MS = 10_000;

/** How much later than the first of a line to wake one who has this many `ahead`. */
export const staggerMs = (ahead: number): number => Math.min(WHOLE_LINE_MS, ahead * CALLS_APART_MS);

/**
 * A statement that wakes a whole line, one after another, if the query `when` gives a row. A session that is being
 * written to is passed over, and keeps its own alarm. So does one whose own comes sooner.
 */
export const callAll = (line: string, when: Sql = sql`SELECT`): Sql => sql`
  UPDATE session SET wake_at = least(wake_at, ${inMs(0)} + ahead * apart_ms * interval '1 millisecond')
  FROM (
    SELECT id, row_number() OVER (ORDER BY line_since, id) - 1 AS ahead,
      least(${CALLS_APART_MS}::float8, ${WHOLE_LINE_MS}::float8 / count(*) OVER ()) AS apart_ms
    FROM (
      SELECT id, line_since FROM session WHERE line = ${line} AND wake_at > now() AND EXISTS (${when})
      FOR UPDATE SKIP LOCKED
    ) AS asleep
  ) AS place
  WHERE session.id = place.id`;

/**
 * The alarm is for when nobody calls, as when the holder has died. The further back a session stands, the less often it
 * looks, so that a long line does not keep the workers busy with looking.
 */
const alarmMs = (ahead: number, waitedMs: number): number => 2000 * (ahead + 1) + waitedMs / 10;

export interface Queueing {
  lines: readonly string[];
  /** The longest that a session may sleep once it has waited this long. */
  mostSleepMs(waitedMs: number): number;
}

/**
 * Gets something scarce, in order of arrival. `attempt` gives either that or the line to wait in, and must leave enough
 * for those ahead. Without `got`, the session has joined that line.
 */
export async function inLine<Got>(
  store: Store,
  lease: SessionLease,
  { lines, mostSleepMs }: Queueing,
  attempt: (standing: Standing) => Promise<{ got: Got } | { line: string }>,
): Promise<{ got: Got; hasWaited: boolean } | { waitedMs: number }> {
  let standing = await standingIn(store, lease.sessionId, lines);
  let result = await attempt(standing);
  if ('line' in result) {
    const { ahead, waitedMs = 0 } = standing;
    await joinLine(store, lease, result.line, Math.min(alarmMs(ahead(result.line), waitedMs), mostSleepMs(waitedMs)));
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

/** No alarm is this late while any worker can reach the database. */
const DOWNTIME_MS = 60_000;

/**
 * Makes the sessions whose alarms have gone off due: all of them, or `only` this one. The time for which Agate itself
 * was down is taken off their waits, so that none of them has run out.
 */
export async function ringAlarms({ prisma }: Store, only?: string): Promise<Alarms> {
  const excused = sql`least(now(), line_since + coalesce((SELECT lasted FROM downtime), interval '0'))`;
  const [row] = await queryRows(
    prisma,
    alarmsRow,
    sql`
    WITH downtime AS (
      SELECT now() - min(wake_at) AS lasted FROM session WHERE line IS NOT NULL AND wake_at < ${inMs(-DOWNTIME_MS)}
    ), asleep AS (
      UPDATE session SET line_since = ${excused} WHERE id IN (
        SELECT id FROM session WHERE line IS NOT NULL AND wake_at > now() AND id = coalesce(${only ?? null}, id)
          AND (SELECT lasted FROM downtime) IS NOT NULL
        FOR UPDATE SKIP LOCKED
      )
    ), rung AS (
      UPDATE session SET wake_at = NULL, events = events + 1, due_at = coalesce(due_at, now()),
        line_since = ${excused}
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
