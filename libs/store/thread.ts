import { readEach } from './json-column.js';
import type { InboxBody } from './records.js';
import { parseInboxBody } from './schemas/inbox.js';
import type { Store } from './store.js';
import { type Turn, toTurn } from './turns.js';

export interface Thread {
  messages: { at: Date; body: InboxBody }[];
  turns: Turn[];
}

/** The latest messages of a conversation up to row `seq`, and its latest turns, oldest first. A /new ends the look back. */
export async function threadUpTo(
  { prisma, log }: Store,
  sessionId: string,
  seq: number,
  limit: number,
): Promise<Thread> {
  const fresh = await prisma.inbox.findFirst({
    where: { sessionId, kind: 'new', seq: { lt: seq } },
    orderBy: { seq: 'desc' },
    select: { seq: true },
  });
  const rows = await prisma.inbox.findMany({
    where: { sessionId, kind: { in: ['message', 'context'] }, seq: { gt: fresh?.seq, lte: seq } },
    orderBy: { seq: 'desc' },
    take: limit,
  });
  const turns = await prisma.turn.findMany({
    where: { sessionId, lastSeq: { gte: rows.at(-1)?.seq ?? seq } },
    orderBy: { startedAt: 'asc' },
  });
  return {
    messages: readEach(log, rows.reverse(), (row) => ({ at: row.receivedAt, body: parseInboxBody(row.body) })).values,
    turns: readEach(log, turns, toTurn).values,
  };
}
