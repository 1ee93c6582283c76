import { z } from 'zod';
import { readEach } from './json-column.js';
import { parseExchange } from './schemas/memory.js';
import { parseOutcome, parseRequest } from './schemas/turns.js';
import { queryOf, vectorOf } from './search.js';
import { queryRows, sql } from './sql.js';
import type { Store } from './store.js';
import type { Turn } from './turns.js';
import { askerOfRow } from './turns.js';

/** A JSON column: add optional fields, and change nothing else without a migration. */
export interface Exchange {
  from: string;
  request: string;
  answer: string;
}

export interface NewExchange {
  turnId: string;
  audience: string;
  exchange: Exchange;
  terms: readonly string[];
}

export interface AnsweredTurn extends Pick<Turn, 'id' | 'asker' | 'request' | 'outcome' | 'personal'> {
  isRequestUnshown: boolean;
  /** The id of the message that opened its session. */
  firstMessageId?: string;
}

const text = z.string();
const answeredRow = z.object({
  id: text,
  platform: text,
  chat: text,
  thread: text.nullable(),
  formerChat: text.nullable(),
  dm: z.boolean(),
  authorId: text,
  authorName: text,
  request: text,
  result: text.nullable(),
  personal: z.boolean(),
  isRequestUnshown: z.boolean(),
  firstMessageId: text.nullable(),
});

/**
 * Oldest first. A turn that is unreadable is marked as indexed, so that it does not come up again. Every turn passes
 * here, and Prisma's query API made a burst slower.
 */
export async function unindexedTurns({ prisma, log }: Store, limit: number): Promise<AnsweredTurn[]> {
  const rows = await queryRows(
    prisma,
    answeredRow,
    sql`
    SELECT id, platform, chat, thread, former_chat AS "formerChat", dm, author_id AS "authorId",
      author_name AS "authorName", request, result, personal, trigger IN ('schedule', 'webhook') AS "isRequestUnshown",
      (SELECT message_id FROM inbox WHERE session_id = turn.session_id AND seq = 1) AS "firstMessageId"
    FROM turn WHERE outcome = 'answered' AND NOT indexed ORDER BY ended_at LIMIT ${limit}`,
  );
  const { values, unreadable } = readEach(log, rows, (row) => ({
    ...row,
    asker: askerOfRow(row),
    request: parseRequest(row.request),
    outcome: row.result === null ? undefined : parseOutcome(row.result),
    firstMessageId: row.firstMessageId ?? undefined,
  }));
  for (const { id } of unreadable) await prisma.turn.updateMany({ where: { id }, data: { indexed: true } });
  return values;
}

/** Marks the turns as indexed, and stores the exchanges of those that nobody else has marked first. */
export async function indexTurns(
  { prisma }: Store,
  turnIds: string[],
  exchanges: readonly NewExchange[],
): Promise<void> {
  const rows = exchanges.map(({ turnId, audience, exchange, terms }) => ({
    id: turnId,
    audience,
    body: JSON.stringify(exchange),
    words: terms.join(' '),
  }));
  await prisma.$executeRaw`
    WITH taken AS (
      UPDATE turn SET indexed = true WHERE id IN (
        SELECT id FROM turn WHERE id = ANY (${turnIds}::text[]) AND NOT indexed FOR UPDATE SKIP LOCKED
      ) RETURNING id, session_id, platform, author_id, ended_at
    )
    INSERT INTO exchange (session_id, turn_id, audience, platform, author_id, body, terms, at)
    SELECT session_id, id, audience, platform, author_id, body, ${vectorOf(sql`words`)}, ended_at
    FROM taken JOIN json_to_recordset(${JSON.stringify(rows)}::json)
      AS given (id text, audience text, body text, words text) USING (id)
    ON CONFLICT DO NOTHING`;
}

const exchangeRow = z.object({ turnId: z.string(), body: z.string(), at: z.date() });

/** The best matches first, and then the latest. It leaves out a turn whose memory is being forgotten. */
export async function findExchanges(
  { prisma, log }: Store,
  audiences: string[],
  terms: readonly string[],
  limit: number,
): Promise<(Exchange & { at: Date })[]> {
  const rows = await queryRows(
    prisma,
    exchangeRow,
    sql`
    WITH wanted AS MATERIALIZED (SELECT ${queryOf(terms)} AS query)
    SELECT turn_id AS "turnId", body, at FROM exchange, wanted
    WHERE audience = ANY (${audiences}::text[]) AND terms @@ query AND NOT EXISTS (
      SELECT FROM memory WHERE (session_id, turn_id) = (exchange.session_id, exchange.turn_id) AND forgotten_in IS NOT NULL
    )
    ORDER BY ts_rank(terms, query) DESC, at DESC LIMIT ${limit}`,
  );
  return readEach(log, rows, ({ body, at }) => ({ ...parseExchange(body), at })).values;
}
