import type { TimelineEntry } from './records.js';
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
