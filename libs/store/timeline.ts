import type { Timeline } from './generated/client.js';
import { readEach } from './json-column.js';
import type { TimelineEntry } from './records.js';
import { parseEvent } from './schemas/timeline.js';
import { type Sql, sql } from './sql.js';
import type { Store } from './store.js';

type TimelineRow = Omit<Timeline, 'id' | 'sessionId'>;

export const toTimelineRow = ({ turnId, at, event }: TimelineEntry): TimelineRow => ({
  turnId,
  at,
  type: event.type,
  event: JSON.stringify(event),
});

export const toEntry = ({ turnId, at, event }: TimelineRow): TimelineEntry => ({
  turnId,
  at,
  event: parseEvent(event),
});

/** A statement that appends entries, in order, if the query `when` gives a row. */
export function insertEntries(sessionId: string, entries: readonly TimelineEntry[], when: Sql): Sql {
  const rows = entries.map((entry, position) => ({ position, ...toTimelineRow(entry) }));
  return sql`
    INSERT INTO timeline (session_id, turn_id, at, type, event)
    SELECT ${sessionId}, "turnId", at, type, event
    FROM json_to_recordset(${JSON.stringify(rows)}::json)
      AS (position int, "turnId" text, at timestamptz, type text, event text)
    WHERE EXISTS (${when})
    ORDER BY position`;
}

/** A session's entries, oldest first: all of them, or one turn's. */
export async function readTimeline(
  { prisma, log }: Store,
  sessionId: string,
  turnId?: string,
): Promise<TimelineEntry[]> {
  const rows = await prisma.timeline.findMany({ where: { sessionId, turnId }, orderBy: { id: 'asc' } });
  return readEach(log, rows, toEntry).values;
}
