import { z } from 'zod';
import type { Asker, Place, Platform } from '../core/address.js';
import { ALERT_SENDER_ID, principalKeyOf } from '../core/principal.js';
import { isAlert, isUnasked, parentOf } from '../core/trigger.js';
import { makeDueIn } from './due.js';
import { readEach } from './json-column.js';
import { insertParts, queuePartsIn } from './outbox.js';
import type { InboxBody, InboxKind, NewPart } from './records.js';
import { inboxKind, parseInboxBody } from './schemas/inbox.js';
import { checked, idRow, queryRows, type Sql, sql, TRANSACTION_LIMITS } from './sql.js';
import type { Store } from './store.js';
import { HOLDS_UP_ASKER } from './turns.js';

export interface InboxRow {
  seq: number;
  messageId: string;
  kind: InboxKind;
  body: InboxBody;
  ready: boolean;
  /** It is an alert that starts no turn yet, but joins one that an earlier alert starts. */
  isGathering?: boolean;
}

/** Whether no turn has taken a row of `inbox` yet, given its `session`. The first bound lets the index skip the rest. */
export const STILL_WAITS: Sql = sql`(
  inbox.seq >= least(session.taken + 1, session.deferred[1])
  AND (inbox.seq > session.taken OR inbox.seq = ANY (session.deferred))
)`;

export const isInterrupt = ({ kind }: Pick<InboxRow, 'kind'>): boolean => kind === 'stop' || kind === 'new';

/** One principal's messages from `firstSeq` to `lastSeq`, or the turn that has taken them. */
export interface WorkSpan {
  principal: string;
  firstSeq?: number;
  lastSeq?: number;
}

export const spanOfMessage = ({ seq, body }: Pick<InboxRow, 'seq' | 'body'>): WorkSpan => ({
  principal: principalKeyOf(body.asker),
  firstSeq: seq,
  lastSeq: seq,
});

/** Whether a row is a /stop, a /new or a deletion that ends this work. */
export function endsWork(
  row: Pick<InboxRow, 'kind' | 'body'>,
  { principal, firstSeq = 0, lastSeq = 0 }: WorkSpan,
): boolean {
  const { ends = [principal], deletes = firstSeq } = row.body;
  return isInterrupt(row) && ends.includes(principal) && deletes >= firstSeq && deletes <= lastSeq;
}

export interface Arrival {
  sessionId: string;
  /** What gave the message its id: a bot's account on a messenger, or a part of Agate. */
  source: string;
  messageId: string;
  kind: InboxKind;
  body: InboxBody;
  /** Queued with it, and so only once. */
  replies?: NewPart[];
  /** Its sender is to see no sign of work. */
  quiet?: boolean;
  /** For an alert: it starts no turn before then. */
  gathersUntil?: Date;
}

export interface Quota {
  messagesPerMinute: number;
  /** Unasked messages count against this, for each chat, and against no person's rate. */
  unaskedPerMinute: number;
  /** The messages that wait for another person's held answer do not count. Unasked ones count only against their like. */
  backlog: number;
}

/** A message that is over a quota is not stored. An alert is under none of them, and counts against none. */
export type Accepted = z.infer<typeof arrivalRow>['result'];

const arrivalRow = z.object({
  result: z.enum(['stored', 'repeat', 'too_fast', 'backlog_full']),
  seq: z.number(),
  /** The session had work to do already, or a turn that has not ended. */
  wasBusy: z.boolean(),
});

export const acceptArrival = async (store: Store, arrival: Arrival, quota: Quota): Promise<Accepted> =>
  (await storeArrival(store, arrival, quota)).result;

/** Stores an arrival at the end of its session's inbox, as row `seq`, and creates the session if it is the first. */
export async function storeArrival(store: Store, arrival: Arrival, quota: Quota): Promise<z.infer<typeof arrivalRow>> {
  const { sessionId, source, messageId, kind, body, replies = [], quiet = false, gathersUntil = null } = arrival;
  const { trigger } = body;
  const { address, person } = body.asker;
  const isMessage = kind === 'message';
  const interrupts = isInterrupt(arrival);
  const ready = body.toFetch === undefined;
  // Only what a person sent in a chat opens a conversation there, and shows signs of work.
  const inChat = isMessage && trigger.kind === 'chat' && trigger.agent === undefined;
  const isLimited = !isAlert(body) && (inChat || (isMessage && trigger.kind === 'handover'));
  const unasked = inChat && isUnasked(trigger) && !isAlert(body);
  // What piled up while the bot was down arrives at once, however slowly it was written.
  const isRecent = Date.now() - Date.parse(body.sentAt) < 2 * 60_000;
  const [row] = await checked(
    arrivalRow,
    store.runFor(
      sessionId,
      sql`
    WITH verdict AS (
      SELECT CASE
        WHEN EXISTS (
          SELECT FROM inbox
          WHERE (platform, source, chat, message_id) = (${address.platform}, ${source}, ${address.chat}, ${messageId})
        ) THEN 'repeat'
        WHEN NOT ${isLimited} THEN 'stored'
        WHEN ${unasked} AND ${quota.unaskedPerMinute} <= (
          SELECT count(*) FROM inbox
          WHERE platform = ${address.platform} AND chat = ${address.chat} AND unasked
            AND received_at > now() - interval '1 minute'
        ) THEN 'too_fast'
        WHEN ${isRecent && !unasked} AND ${quota.messagesPerMinute} <= (
          SELECT count(*) FROM inbox
          WHERE platform = ${address.platform} AND author_id = ${person.id}
            AND received_at > now() - interval '1 minute' AND kind = 'message' AND source = ${source} AND NOT unasked
        ) THEN 'too_fast'
        WHEN ${inChat} AND ${quota.backlog} <= (
          SELECT count(*) FROM inbox
          JOIN session ON id = session_id
          WHERE id = ${sessionId} AND ${STILL_WAITS} AND kind = 'message' AND (${unasked} OR NOT unasked)
            AND author_id !~ ${ALERT_SENDER_ID} AND NOT EXISTS (
            SELECT FROM turn WHERE session_id = session.id AND state <> 'ended' AND state = 'held' AND ${HOLDS_UP_ASKER}
              AND turn.author_id = inbox.author_id AND turn.author_id <> ${person.id}
          )
        ) THEN 'backlog_full'
        ELSE 'stored'
      END AS result
    ), target AS (
      INSERT INTO session (id, platform, chat, thread, parent_id, opened_at, speaker, events, interrupt, due_at,
        principal)
      SELECT ${sessionId}, ${address.platform}, ${address.chat}, ${address.thread ?? null},
        ${parentOf(trigger)?.sessionId ?? null},
        ${inChat ? body.sentAt : null}::timestamptz, ${unasked ? null : person.id}, 1, ${interrupts ? 1 : 0},
        CASE WHEN ${interrupts || (isMessage && ready && !gathersUntil)} THEN now() END, ${principalKeyOf(body.asker)}
      FROM verdict WHERE result = 'stored'
      ON CONFLICT (id) DO UPDATE SET
        chat = CASE session.chat WHEN '' THEN excluded.chat ELSE session.chat END,
        thread = coalesce(session.thread, excluded.thread),
        active_at = now(),
        opened_at = coalesce(session.opened_at, excluded.opened_at),
        speaker = CASE
          WHEN ${trigger.kind === 'webhook'} THEN session.speaker
          WHEN session.opened_at IS NULL OR session.speaker = excluded.speaker THEN excluded.speaker
        END,
        events = session.events + 1,
        interrupt = CASE WHEN ${interrupts} THEN session.events + 1 ELSE session.interrupt END,
        due_at = coalesce(session.due_at, excluded.due_at),
        principal = CASE WHEN ${isMessage} AND session.due_at IS NULL THEN excluded.principal ELSE session.principal END
      RETURNING events
    ), message AS (
      INSERT INTO inbox (session_id, seq, platform, source, chat, message_id, author_id, kind, trigger, unasked, body,
        ready, busy, gathers_until)
      SELECT ${sessionId}, events, ${address.platform}, ${source}, ${address.chat}, ${messageId}, ${person.id},
        ${kind}, ${trigger.kind}::trigger_kind, ${unasked}, ${JSON.stringify(body)}, ${ready}, ${inChat && !quiet},
        ${gathersUntil?.toISOString() ?? null}::timestamptz
      FROM target
    ), reply AS (${insertParts(replies, sql`SELECT FROM target`)})
    SELECT result, coalesce((SELECT events FROM target), 0) AS seq, EXISTS (
      SELECT FROM session WHERE id = ${sessionId}
        AND (due_at IS NOT NULL OR EXISTS (SELECT FROM turn WHERE session_id = session.id AND state <> 'ended'))
    ) AS "wasBusy"
    FROM verdict`,
    ),
  );
  if (!row) throw new Error('Storing a message gave no result');
  return row;
}

export async function hasArrived(
  { prisma }: Store,
  { source, messageId, asker }: Pick<Arrival, 'source' | 'messageId'> & { asker: Asker },
): Promise<boolean> {
  const { platform, chat } = asker.address;
  return (await prisma.inbox.count({ where: { platform, chat, source, messageId } })) > 0;
}

const waitingRow = z.object({ seq: z.number(), body: z.string() });

/** The messages of a session that no turn has taken yet, oldest first. */
export async function waitingMessages({ prisma, log }: Store, sessionId: string): Promise<InboxBody[]> {
  const rows = await queryRows(
    prisma,
    waitingRow,
    sql`
    SELECT seq, body FROM inbox JOIN session ON id = session_id
    WHERE id = ${sessionId} AND ${STILL_WAITS} AND kind = 'message' ORDER BY seq`,
  );
  return readEach(log.child({ sessionId }), rows, ({ body }) => parseInboxBody(body)).values;
}

/** These rows of a session, oldest first, whether or not a turn has taken them. */
export async function inboxRows({ prisma }: Store, sessionId: string, seqs: number[]): Promise<InboxRow[]> {
  const rows = await prisma.inbox.findMany({ where: { sessionId, seq: { in: seqs } }, orderBy: { seq: 'asc' } });
  return rows.map(({ seq, messageId, kind, body, ready }) => ({
    seq,
    messageId,
    kind: inboxKind.parse(kind),
    body: parseInboxBody(body),
    ready,
  }));
}

/** Whether someone has said anything in a chat that no turn has read yet. */
export async function hasWaitingWords({ prisma }: Store, sessionId: string, authorId: string): Promise<boolean> {
  const rows = await queryRows(
    prisma,
    idRow,
    sql`
    SELECT id FROM inbox JOIN session ON id = session_id
    WHERE id = ${sessionId} AND ${STILL_WAITS} AND author_id = ${authorId} AND kind IN ('message', 'context')
      AND trigger = 'chat'
    LIMIT 1`,
  );
  return rows.length > 0;
}

export interface Engagement {
  openedAt: Date;
  /** The one person who has spoken since then, if it is only one and they spoke to the bot. */
  speaker?: string;
}

/** Nothing, until the bot has been spoken to in this conversation. */
export async function engagementOf({ prisma }: Store, sessionId: string): Promise<Engagement | undefined> {
  const row = await prisma.session.findFirst({ where: { id: sessionId }, select: { openedAt: true, speaker: true } });
  return row?.openedAt ? { openedAt: row.openedAt, speaker: row.speaker ?? undefined } : undefined;
}

/** The last message up to row `seq`. */
export async function lastMessageUpTo(
  { prisma }: Store,
  sessionId: string,
  seq: number,
): Promise<InboxBody | undefined> {
  const row = await prisma.inbox.findFirst({
    where: { sessionId, kind: 'message', seq: { lte: seq } },
    orderBy: { seq: 'desc' },
  });
  return row ? parseInboxBody(row.body) : undefined;
}

export interface UnreadyRow {
  sessionId: string;
  seq: number;
  messageId: string;
  body: InboxBody;
  /** A /stop or /new has ended it. */
  stopped: boolean;
}

/** The sessions that have messages to prepare, longest wait first. */
export async function unreadySessions(
  { prisma }: Store,
  platform: Platform,
  except: string[],
  limit: number,
): Promise<string[]> {
  const rows = await queryRows(
    prisma,
    idRow,
    sql`
    SELECT session_id AS id FROM inbox WHERE platform = ${platform} AND NOT ready AND session_id <> ALL (${except}::text[])
    GROUP BY session_id ORDER BY min(received_at), 1 LIMIT ${limit}`,
  );
  return rows.map(({ id }) => id);
}

/** Oldest first. A row that is unreadable becomes `handled`, so that the messages behind it go on. */
export async function unreadyRows(store: Store, sessionId: string, limit: number): Promise<UnreadyRow[]> {
  const { prisma, log } = store;
  const rows = await prisma.inbox.findMany({
    where: { sessionId, ready: false },
    orderBy: { seq: 'asc' },
    take: limit,
  });
  if (rows.length === 0) return [];
  const interrupts = await prisma.inbox.findMany({
    where: { sessionId, kind: { in: ['stop', 'new'] } },
  });
  const stops = readEach(log, interrupts, (row) => ({ ...row, body: parseInboxBody(row.body) })).values;
  const { values, unreadable } = readEach(log, rows, ({ seq, messageId, body: json }) => {
    const body = parseInboxBody(json);
    const stopped = stops
      .filter((later) => later.seq > seq)
      .some((later) => endsWork({ kind: 'stop', body: later.body }, spanOfMessage({ seq, body })));
    return { sessionId, seq, messageId, body, stopped };
  });
  for (const row of unreadable) await completeRow(store, row, { kind: 'handled' }, []);
  return values;
}

function completeRow(
  { prisma }: Store,
  { sessionId, seq }: { sessionId: string; seq: number },
  data: { kind: InboxKind; body?: string },
  replies: NewPart[],
): Promise<void> {
  return prisma.$transaction(async (transaction) => {
    const where = { sessionId, seq, ready: false };
    const { count } = await transaction.inbox.updateMany({ where, data: { ...data, ready: true } });
    if (count === 0) return;
    await makeDueIn(transaction, sessionId);
    await queuePartsIn(transaction, replies);
  }, TRANSACTION_LIMITS);
}

/** Completes a row with what was fetched for it, and makes its session due. */
export const markReady = (
  store: Store,
  row: UnreadyRow,
  { kind, body, replies }: { kind: InboxKind; body: InboxBody; replies: NewPart[] },
): Promise<void> => completeRow(store, row, { kind, body: JSON.stringify(body) }, replies);

/** The id of the message that opened each of these sessions, if it has one. */
export async function firstMessageIds({ prisma }: Store, sessionIds: string[]): Promise<Map<string, string>> {
  const rows = await prisma.inbox.findMany({
    where: { sessionId: { in: sessionIds }, seq: 1 },
    select: { sessionId: true, messageId: true },
  });
  return new Map(rows.map(({ sessionId, messageId }) => [sessionId, messageId]));
}

/** The row under which one of these sources stored a message, if any did. Of two, it gives the later. */
export async function findArrival(
  { prisma }: Store,
  { platform, chat }: Place,
  sources: string[],
  messageId: string,
): Promise<(Pick<InboxRow, 'seq' | 'kind' | 'body'> & { sessionId: string }) | undefined> {
  const row = await prisma.inbox.findFirst({
    where: { platform, chat, source: { in: sources }, messageId },
    orderBy: { seq: 'desc' },
  });
  return row
    ? { sessionId: row.sessionId, seq: row.seq, kind: inboxKind.parse(row.kind), body: parseInboxBody(row.body) }
    : undefined;
}
