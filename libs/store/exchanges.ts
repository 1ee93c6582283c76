import type { Asker } from '../core/address.js';
import type { TimelineEvent } from './records.js';
import { queryOf, vectorOf } from './search.js';
import { type Sql, sql } from './sql.js';
import type { Store } from './store.js';

/** A JSON column: add optional fields, and change nothing else without a migration. */
export interface Exchange {
  from: string;
  request: string;
  answer: string;
}

export interface AnsweredTurn {
  outcomeId: string;
  started?: TimelineEvent;
  ended?: TimelineEvent;
  /** The body of the checkpoint that ended it. */
  checkpoint: string | null;
  firstMessageId: string | null;
}

export interface NewExchange {
  outcomeId: string;
  audience: string;
  asker: Asker;
  exchange: Exchange;
  terms: readonly string[];
}

const firstMessageOf = (sessionId: Sql): Sql =>
  sql`SELECT message_id FROM inbox WHERE inbox.session_id = ${sessionId} AND seq = 1`;

export async function firstMessageIdOf({ prisma }: Store, sessionId: string): Promise<string | undefined> {
  const [row] = await prisma.$queryRaw<{ message_id: string }[]>(firstMessageOf(sql`${sessionId}`));
  return row?.message_id;
}

export async function unindexedTurns({ prisma }: Store, limit: number): Promise<AnsweredTurn[]> {
  type Row = Omit<AnsweredTurn, 'started' | 'ended'> & Record<'started' | 'ended', string | null>;
  const rows = await prisma.$queryRaw<Row[]>`
    SELECT outcome_id::text AS "outcomeId",
      (SELECT event FROM timeline WHERE turn_id = turn.turn_id AND type = 'turn_started' LIMIT 1) AS started,
      (SELECT event FROM timeline WHERE id = outcome_id) AS ended,
      (SELECT body FROM checkpoint WHERE session_id = turn.session_id AND seq = turn.checkpoint) AS checkpoint,
      (${firstMessageOf(sql`turn.session_id`)}) AS "firstMessageId"
    FROM unindexed AS turn ORDER BY outcome_id LIMIT ${limit}`;
  return rows.map(({ started, ended, ...row }) => ({
    ...row,
    started: started ? JSON.parse(started) : undefined,
    ended: ended ? JSON.parse(ended) : undefined,
  }));
}

/** Strikes the turns off, and stores the exchanges of those that nobody else has struck off first. */
export async function indexTurns(
  { prisma }: Store,
  turns: readonly AnsweredTurn[],
  exchanges: readonly NewExchange[],
): Promise<void> {
  const rows = exchanges.map(({ outcomeId, audience, asker, exchange, terms }) => ({
    outcome_id: outcomeId,
    audience,
    platform: asker.address.platform,
    author_id: asker.person.id,
    body: JSON.stringify(exchange),
    words: terms.join(' '),
  }));
  await prisma.$executeRaw`
    WITH taken AS (
      DELETE FROM unindexed WHERE outcome_id IN (
        SELECT outcome_id FROM unindexed WHERE outcome_id = ANY (${turns.map(({ outcomeId }) => outcomeId)}::bigint[])
        FOR UPDATE SKIP LOCKED
      ) RETURNING outcome_id, session_id, turn_id
    )
    INSERT INTO exchange (session_id, turn_id, audience, platform, author_id, body, terms, at)
    SELECT session_id, turn_id, audience, platform, author_id, body, ${vectorOf(sql`words`)},
      (SELECT at FROM timeline WHERE id = outcome_id)
    FROM taken JOIN json_to_recordset(${JSON.stringify(rows)}::json)
      AS given (outcome_id bigint, audience text, platform text, author_id text, body text, words text)
      USING (outcome_id)
    ON CONFLICT DO NOTHING`;
}

/** The best matches first, and then the latest. */
export async function findExchanges(
  { prisma }: Store,
  audiences: string[],
  terms: readonly string[],
  limit: number,
): Promise<(Exchange & { at: Date })[]> {
  const rows = await prisma.$queryRaw<{ body: string; at: Date }[]>`
    WITH wanted AS MATERIALIZED (SELECT ${queryOf(terms)} AS query)
    SELECT body, at FROM exchange, wanted
    WHERE audience = ANY (${audiences}::text[]) AND terms @@ query
    ORDER BY ts_rank(terms, query) DESC, at DESC LIMIT ${limit}`;
  return rows.map(({ body, at }) => ({ ...JSON.parse(body), at }));
}
