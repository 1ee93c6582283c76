import type { Platform } from '../core/address.js';
import { readEach } from './json-column.js';
import type { InboxBody } from './records.js';
import { parseInboxBody } from './schemas/inbox.js';
import type { Store } from './store.js';
import { type Turn, toTurn } from './turns.js';

export interface Thread {
  messages: { id: string; at: Date; body: InboxBody }[];
  turns: Turn[];
}

/**
 * The latest messages of a conversation up to row `seq`, and its latest turns, oldest first. A /new ends the look back,
 * and a message that is known to have been deleted is left out.
 */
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
  const since = { gte: rows.at(-1)?.seq ?? seq };
  const [stops, turns] = await Promise.all([
    prisma.inbox.findMany({ where: { sessionId, kind: 'stop', seq: since } }),
    prisma.turn.findMany({ where: { sessionId, lastSeq: since }, orderBy: { startedAt: 'asc' } }),
  ]);
  const deleted = readEach(log, stops, ({ body }) => parseInboxBody(body).deletes).values;
  const shown = rows.filter((row) => !deleted.includes(row.seq)).reverse();
  return {
    messages: readEach(log, shown, (row) => ({ id: row.messageId, at: row.receivedAt, body: parseInboxBody(row.body) }))
      .values,
    turns: readEach(log, turns, toTurn).values,
  };
}

/** Where a person last wrote to the bot in a chat, or handed a question over. `unasked: false` skips other messages. */
export async function latestConversationOf(
  { prisma }: Store,
  where: { platform: Platform; chat: string; authorId: string; unasked?: false },
): Promise<{ sessionId: string; thread?: string } | undefined> {
  const row = await prisma.inbox.findFirst({
    where: { ...where, kind: 'message', trigger: { in: ['chat', 'handover'] } },
    orderBy: { receivedAt: 'desc' },
    select: { sessionId: true, session: { select: { thread: true } } },
  });
  return row ? { sessionId: row.sessionId, thread: row.session.thread ?? undefined } : undefined;
}

export const hasMessages = async ({ prisma }: Store, sessionId: string): Promise<boolean> =>
  (await prisma.inbox.count({ where: { sessionId, kind: 'message' }, take: 1 })) > 0;
