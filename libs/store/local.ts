import { readEach } from './json-column.js';
import type { InboxBody, TimelineEvent } from './records.js';
import { type Review, toReview } from './reviews.js';
import { parseInboxBody } from './schemas/inbox.js';
import { parseEvent } from './schemas/timeline.js';
import type { Store } from './store.js';

// A local conversation's session id is also its chat's name, so its sub-agents are the other sessions of that chat.

/** The last message of a local conversation: of the one with this id, or else the latest from that source. */
export async function lastLocalMessage(
  { prisma }: Store,
  which: { sessionId: string } | { source: string },
): Promise<{ sessionId: string; body: InboxBody } | undefined> {
  const row = await prisma.inbox.findFirst({
    where: { ...which, platform: 'local', kind: 'message' },
    orderBy: { receivedAt: 'desc' },
  });
  return row && row.chat === row.sessionId ? { sessionId: row.sessionId, body: parseInboxBody(row.body) } : undefined;
}

/** The last `limit` events of these types that follow a cursor, oldest first, and the cursor that follows them. */
export async function eventsAfter(
  { prisma, log }: Store,
  sessionId: string,
  { cursor, types, limit }: { cursor: bigint; types: TimelineEvent['type'][]; limit?: number },
): Promise<{ events: TimelineEvent[]; cursor: bigint }> {
  const rows = await prisma.timeline.findMany({
    where: { sessionId, id: { gt: cursor }, type: { in: types } },
    orderBy: { id: 'desc' },
    take: limit,
  });
  const events = readEach(log, rows, ({ event }) => parseEvent(event)).values;
  return { events: events.reverse(), cursor: rows[0]?.id ?? cursor };
}

/** The open reviews of a local conversation and of its sub-agents, oldest first. */
export async function openLocalReviews({ prisma, log }: Store, chat: string): Promise<Review[]> {
  const rows = await prisma.review.findMany({
    where: { decision: null, session: { platform: 'local', chat } },
    orderBy: { createdAt: 'asc' },
  });
  return readEach(log, rows, toReview).values;
}
