import { z } from 'zod';
import type { Place } from '../core/address.js';
import { readEach } from './json-column.js';
import type { InboxBody } from './records.js';
import { parseInboxBody } from './schemas/inbox.js';
import { parseProblem } from './schemas/outbox.js';
import type { StoredCheckpoint } from './sessions.js';
import { queryRows, sql } from './sql.js';
import type { Store } from './store.js';

// Reads for people. No turn depends on them.

export interface SessionSummary {
  id: string;
  address: Place;
  activeAt: Date;
  state: 'idle' | 'working' | 'waiting';
  /** Who wrote last, and what. */
  latest?: { from: InboxBody['asker']['person']; text: string };
}

const bodyRow = z.object({ id: z.string(), body: z.string() });

/** Most recently active first. */
export async function listSessions({ prisma, log }: Store, limit: number, id?: string): Promise<SessionSummary[]> {
  const rows = await prisma.session.findMany({
    where: { id, chat: { not: '' } },
    orderBy: { activeAt: 'desc' },
    take: limit,
    include: { turns: { where: { state: { not: 'ended' } }, select: { id: true } } },
  });
  // Prisma would fetch every message of these sessions to find the last of each.
  const bodies = await queryRows(
    prisma,
    bodyRow,
    sql`
    SELECT id, body FROM unnest(${rows.map((row) => row.id)}::text[]) AS id, LATERAL (
      SELECT body FROM inbox WHERE session_id = id ORDER BY kind = 'message' DESC, seq DESC LIMIT 1
    ) AS latest`,
  );
  const latest = new Map(
    readEach(log, bodies, (row): [string, InboxBody] => [row.id, parseInboxBody(row.body)]).values,
  );
  return rows.map((row) => {
    const body = latest.get(row.id);
    return {
      id: row.id,
      address: body?.asker.address ?? { platform: 'local', chat: row.chat },
      activeAt: row.activeAt,
      state: row.dueAt ? 'working' : row.turns.length > 0 ? 'waiting' : 'idle',
      latest: body && { from: body.asker.person, text: body.text },
    };
  });
}

export interface Delivery {
  turnId: string;
  to: string;
  state: string;
  messageId?: string;
  problem?: string;
  /** An earlier attempt may have arrived too. */
  wasUncertain: boolean;
  /** Whether it is a part of the turn's answer, as opposed to a notice or a card. */
  isAnswer: boolean;
  /** Who last had it sent again after it had failed, and when. */
  resent?: { by: string; at: Date };
}

export async function deliveriesOf({ prisma, log }: Store, turnIds: string[]): Promise<Delivery[]> {
  const rows = await prisma.outbox.findMany({
    where: { turnId: { in: turnIds } },
    orderBy: { id: 'asc' },
    omit: { content: true },
  });
  return readEach(log, rows, (row) => ({
    turnId: row.turnId ?? '',
    to: row.conversationKey,
    state: row.state,
    messageId: row.messageId ?? undefined,
    problem: row.problem === null ? undefined : parseProblem(row.problem),
    wasUncertain: row.uncertainSince !== null,
    isAnswer: row.isAnswer,
    resent: row.resentBy && row.resentAt ? { by: row.resentBy, at: row.resentAt } : undefined,
  })).values;
}

/** A page of sessions in the order of their ids, each with the `seq` of its last checkpoint. */
export const sessionHeads = (
  { prisma }: Store,
  { only, after = '', limit }: { only?: string; after?: string; limit: number },
): Promise<{ id: string; head: number }[]> =>
  prisma.session.findMany({
    where: { id: { equals: only, gt: after } },
    orderBy: { id: 'asc' },
    take: limit,
    select: { id: true, head: true },
  });

export const checkpointsAfter = (
  { prisma }: Store,
  sessionId: string,
  seq: number,
  limit: number,
): Promise<StoredCheckpoint[]> =>
  prisma.checkpoint.findMany({
    where: { sessionId, seq: { gt: seq } },
    orderBy: { seq: 'asc' },
    take: limit,
    select: { seq: true, body: true, hash: true },
  });
