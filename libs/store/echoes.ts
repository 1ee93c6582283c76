import type { Asker } from '../core/address.js';
import { readEach } from './json-column.js';
import type { InboxBody } from './records.js';
import { parseInboxBody } from './schemas/inbox.js';
import type { Store } from './store.js';

const LATEST_TURNS = 200;
const LOOK_BACK_MS = 24 * 3_600_000;

/** The last message of each of a sender's latest turns that has posted since then: an answer, a notice or a card. */
export async function alertsAnsweredSince(
  { prisma, log }: Store,
  { address: { platform }, person }: Asker,
  since: Date,
): Promise<InboxBody[]> {
  const lately = { gte: new Date(since.getTime() - LOOK_BACK_MS) };
  const turns = await prisma.turn.findMany({
    where: { platform, authorId: person.id, trigger: 'chat', startedAt: lately },
    orderBy: { startedAt: 'desc' },
    take: LATEST_TURNS,
    select: { id: true, sessionId: true, lastSeq: true },
  });
  if (turns.length === 0) return [];
  // A part is claimed before it is sent, so no answer to it can come sooner.
  const parts = await prisma.outbox.findMany({
    where: { turnId: { in: turns.map(({ id }) => id) }, claimedAt: { gte: since } },
    select: { turnId: true },
  });
  const posted = new Set(parts.map(({ turnId }) => turnId));
  const answered = turns.flatMap(({ id, sessionId, lastSeq }) =>
    posted.has(id) && lastSeq !== null ? { sessionId, seq: lastSeq } : [],
  );
  if (answered.length === 0) return [];
  const rows = await prisma.inbox.findMany({
    where: { OR: answered },
    select: { sessionId: true, seq: true, body: true },
  });
  return readEach(log, rows, ({ body }) => parseInboxBody(body)).values;
}
