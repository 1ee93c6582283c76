import type { InboxBody, TimelineEvent } from './records.js';
import { parseInboxBody } from './records.js';
import { findReview, type Review } from './reviews.js';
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
  { prisma }: Store,
  sessionId: string,
  { cursor, types, limit }: { cursor: bigint; types: TimelineEvent['type'][]; limit?: number },
): Promise<{ events: TimelineEvent[]; cursor: bigint }> {
  const rows = await prisma.timeline.findMany({
    where: { sessionId, id: { gt: cursor }, type: { in: types } },
    orderBy: { id: 'desc' },
    take: limit,
  });
  return { events: rows.map(({ event }) => JSON.parse(event)).reverse(), cursor: rows[0]?.id ?? cursor };
}

/** The open reviews of a local conversation and of its sub-agents, oldest first. */
export async function openLocalReviews(store: Store, chat: string): Promise<Review[]> {
  const rows = await store.prisma.review.findMany({
    where: { decision: null, session: { platform: 'local', chat } },
    orderBy: { createdAt: 'asc' },
    select: { id: true },
  });
  const reviews = await Promise.all(rows.map(({ id }) => findReview(store, id)));
  return reviews.filter((review) => review !== undefined);
}

/** The resources that begin with `prefix` and that a live lease holds. */
export async function liveLocks({ prisma }: Store, prefix: string): Promise<string[]> {
  const rows = await prisma.$queryRaw<{ resource: string }[]>`
    SELECT resource FROM resource_lock AS held JOIN session ON (id, session.epoch) = (session_id, held.epoch)
    WHERE starts_with(resource, ${prefix}) AND lease_until > now()`;
  return rows.map(({ resource }) => resource);
}

export async function countLiveLeases({ prisma }: Store): Promise<number> {
  const [row] = await prisma.$queryRaw<{ count: number }[]>`
    SELECT count(*)::int FROM session WHERE due_at IS NOT NULL AND lease_until > now()`;
  return row?.count ?? 0;
}
