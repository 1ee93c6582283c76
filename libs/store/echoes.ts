import type { Asker } from '../core/address.js';
import { readEach } from './json-column.js';
import type { InboxBody } from './records.js';
import { parseInboxBody } from './schemas/inbox.js';
import { databaseNow } from './sql.js';
import type { Store } from './store.js';

// What tells a bot's alerts from its replies to Agate.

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

/** Makes ordinary alerts of a bot's posts that wait as echoes, in any chat. The next sweep starts their turn. */
export async function releaseEchoes({ prisma, log }: Store, { address, person }: Asker): Promise<void> {
  // Quotes in a post's own text are escaped, so only a trigger matches. A storm's other rows are never loaded.
  const isWaitingEcho = { gathersUntil: { not: null }, body: { contains: '"echo":' } };
  const rows = await prisma.inbox.findMany({
    where: { platform: address.platform, authorId: person.id, ...isWaitingEcho },
    select: { sessionId: true, seq: true, body: true },
  });
  if (rows.length === 0) return;
  const gathersUntil = await databaseNow(prisma);
  const { values } = readEach(log, rows, (row) => ({ ...row, body: parseInboxBody(row.body) }));
  await prisma.$transaction(
    values.map(({ sessionId, seq, body }) =>
      prisma.inbox.updateMany({
        where: { sessionId, seq, ...isWaitingEcho },
        data: { gathersUntil, body: JSON.stringify({ ...body, trigger: { kind: 'chat' } } satisfies InboxBody) },
      }),
    ),
  );
}
