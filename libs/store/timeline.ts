import type { Spend, TimelineEntry } from './records.js';
import { type Sql, sql } from './sql.js';
import type { Store } from './store.js';

/** A statement that appends entries, in order, if the query `when` gives a row. */
export function insertEntries(sessionId: string, entries: readonly TimelineEntry[], when: Sql): Sql {
  const rows = entries.map(({ turnId, at, event }, position) => ({
    position,
    turn_id: turnId,
    at,
    type: event.type,
    event: JSON.stringify(event),
  }));
  return sql`
    INSERT INTO timeline (session_id, turn_id, at, type, event)
    SELECT ${sessionId}, turn_id, at, type, event
    FROM json_to_recordset(${JSON.stringify(rows)}::json)
      AS (position int, turn_id text, at timestamptz, type text, event text)
    WHERE EXISTS (${when})
    ORDER BY position`;
}

/** A session's entries, oldest first: all of them, or one turn's. */
export async function readTimeline({ prisma }: Store, sessionId: string, turnId?: string): Promise<TimelineEntry[]> {
  const rows = await prisma.timeline.findMany({ where: { sessionId, turnId }, orderBy: { id: 'asc' } });
  return rows.map((row) => ({ turnId: row.turnId, at: row.at, event: JSON.parse(row.event) }));
}

/** The latest turn that has an outcome. */
export async function lastConcludedTurn({ prisma }: Store, sessionId: string): Promise<string | undefined> {
  const row = await prisma.timeline.findFirst({
    where: { sessionId, type: 'outcome' },
    orderBy: { id: 'desc' },
    select: { turnId: true },
  });
  return row?.turnId;
}

/** What a session's turns have cost, each as of its latest outcome. */
export async function spentIn({ prisma }: Store, sessionId: string): Promise<Spend> {
  // An event may hold an escaped NUL, which Postgres cannot read as JSON, so the figures are cut from its end.
  const rows = await prisma.$queryRaw<{ spent: string }[]>`
    SELECT DISTINCT ON (turn_id) substring(event FROM '"spent":(\\{[^{}]*\\})\\}$') AS spent FROM timeline
    WHERE session_id = ${sessionId} AND type = 'outcome' ORDER BY turn_id, id DESC`;
  const spent = rows.map((row): Spend => JSON.parse(row.spent));
  return {
    usd: spent.reduce((sum, { usd }) => sum + usd, 0),
    tokens: spent.reduce((sum, { tokens }) => sum + tokens, 0),
  };
}
