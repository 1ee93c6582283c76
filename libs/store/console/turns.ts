import { z } from 'zod';
import { parentOf } from '../../core/trigger.js';
import { readEach } from '../json-column.js';
import type { TimelineEntry } from '../records.js';
import { parseInboxBody } from '../schemas/inbox.js';
import { joined, queryRows, type Sql, sql } from '../sql.js';
import type { Store } from '../store.js';
import { toEntry } from '../timeline.js';
import { type Scope, within } from './scope.js';

/** A turn's outcome as the console shows it. An answer that the messenger refused for good is `undelivered`. */
export const SHOWN_OUTCOMES = [
  'answered',
  'undelivered',
  'held',
  'rejected',
  'stopped',
  'silent',
  'shadowed',
  'declined',
  'handed_over',
] as const;
export type ShownOutcome = (typeof SHOWN_OUTCOMES)[number];

const summaryRow = z.object({
  id: z.string(),
  sessionId: z.string(),
  startedAt: z.date(),
  platform: z.string(),
  chat: z.string(),
  authorName: z.string(),
  agent: z.string(),
  title: z.string(),
  delegated: z.boolean(),
  outcome: z.enum(SHOWN_OUTCOMES).nullable(),
  usd: z.number(),
  tokens: z.number(),
});
export type TurnSummary = z.infer<typeof summaryRow>;

/** Newest first, from just after the turn `before`, or from the turn `from` itself. */
export interface TurnPage {
  before?: string;
  from?: string;
  limit: number;
}

export interface TurnFilter {
  /** Words, and phrases with single spaces. Each must occur. */
  terms: string[];
  /** Both ends count. */
  began?: { from: Date; to: Date };
  agent?: string;
  /** As a binding names it: `slack:C0123`, or `slack:dm` for every DM. */
  chat?: string;
  outcome?: ShownOutcome;
}

/** A sub-agent's turn, and the turn that it worked for. */
export interface Delegation {
  child: TurnSummary;
  parent: Pick<TurnSummary, 'sessionId' | 'id'>;
}

const OUTCOME = sql`CASE WHEN delivery = 'failed' THEN 'undelivered' ELSE outcome::text END`;

const COLUMNS = sql`
  id, session_id AS "sessionId", started_at AS "startedAt", platform, chat, author_name AS "authorName", agent, title,
  trigger = 'delegation' AS delegated, ${OUTCOME} AS outcome, usd + delegated_usd AS usd,
  tokens + delegated_tokens AS tokens`;

const placeOf = (turnId: string): Sql => sql`((SELECT started_at FROM turn WHERE id = ${turnId}), ${turnId})`;

const paged = ({ before, from, limit }: TurnPage): Sql => sql`
  ${before ? sql`AND (started_at, id) < ${placeOf(before)}` : sql``}
  ${from ? sql`AND (started_at, id) <= ${placeOf(from)}` : sql``}
  ORDER BY started_at DESC, id DESC LIMIT ${limit}`;

/**
 * Turns of format 1 were put in lower case by Postgres, which under the C locale folds only ASCII. So any other term is
 * looked for in each of its usual cases.
 */
function occursIn(text: Sql, term: string): Sql {
  const found = (spelling: string): Sql => sql`strpos(${text}, lower(${spelling})) > 0`;
  if (/^\p{ASCII}+$/u.test(term)) return found(term);
  const lower = term.toLowerCase();
  const capitalised = lower.replace(/^./u, (first) => first.toUpperCase());
  return sql`(${found(term)} OR ${found(lower)} OR ${found(capitalised)} OR ${found(term.toUpperCase())})`;
}

/** A phrase may run over a line's end. Evening out the spaces is slow, so it is left to the turns with its first words. */
function contains(term: string): Sql {
  const asTyped = occursIn(sql`words`, term);
  if (!term.includes(' ')) return asTyped;
  const parts = term
    .split(' ')
    .slice(0, 3)
    .map((word) => occursIn(sql`words`, word));
  const evened = occursIn(sql`regexp_replace(words, ${'[\\s\u00a0]+'}, ' ', 'g')`, term);
  return sql`(${asTyped} OR ${allOf([...parts, evened])})`;
}

const allOf = (conditions: Sql[]): Sql => joined(conditions, ' AND ');

const isIn = (chat: string): Sql =>
  sql`${chat} IN (platform || ':' || chat, platform || ':' || former_chat, CASE WHEN dm THEN platform || ':dm' END)`;

export function findTurns(
  { prisma }: Store,
  scope: Scope,
  { terms, began, agent, chat, outcome }: TurnFilter,
  page: TurnPage,
): Promise<TurnSummary[]> {
  const fits = allOf([
    within(scope),
    ...(began ? [sql`started_at BETWEEN ${began.from} AND ${began.to}`] : []),
    ...(agent ? [sql`agent = ${agent}`] : []),
    ...(chat ? [isIn(chat)] : []),
    ...(outcome ? [sql`${OUTCOME} = ${outcome}`] : []),
    ...terms.map(contains),
  ]);
  return queryRows(prisma, summaryRow, sql`SELECT ${COLUMNS} FROM turn WHERE ${fits} ${paged(page)}`);
}

/** Each session as its latest turn. */
export const latestSessions = ({ prisma }: Store, scope: Scope, page: TurnPage): Promise<TurnSummary[]> =>
  queryRows(
    prisma,
    summaryRow,
    sql`
    SELECT ${COLUMNS} FROM turn AS listed
    WHERE ${within(scope)} AND NOT EXISTS (
      SELECT FROM turn
      WHERE session_id = listed.session_id AND (started_at, id) > (listed.started_at, listed.id) AND ${within(scope)}
    ) ${paged(page)}`,
  );

export const turnsIn = ({ prisma }: Store, scope: Scope, sessionId: string, page: TurnPage): Promise<TurnSummary[]> =>
  queryRows(
    prisma,
    summaryRow,
    sql`SELECT ${COLUMNS} FROM turn WHERE session_id = ${sessionId} AND ${within(scope)} ${paged(page)}`,
  );

/** The latest turn of each of these sessions that has one. */
export const latestTurnsIn = ({ prisma }: Store, scope: Scope, sessionIds: string[]): Promise<TurnSummary[]> =>
  queryRows(
    prisma,
    summaryRow,
    sql`
    SELECT latest.* FROM unnest(${sessionIds}::text[]) AS wanted, LATERAL (
      SELECT ${COLUMNS} FROM turn WHERE session_id = wanted AND ${within(scope)} ${paged({ limit: 1 })}
    ) AS latest`,
  );

/** The turn that is `steps` later in the same session, or the latest if there are fewer. */
export async function newerTurn(
  { prisma }: Store,
  scope: Scope,
  { sessionId, id }: TurnSummary,
  steps: number,
): Promise<TurnSummary | undefined> {
  const later = sql`
    SELECT ${COLUMNS} FROM turn WHERE session_id = ${sessionId} AND ${within(scope)} AND (started_at, id) > ${placeOf(id)}
    ORDER BY started_at, id LIMIT ${steps}`;
  return (await queryRows(prisma, summaryRow, later)).at(-1);
}

const childRow = summaryRow.extend({ body: z.string(), parentSession: z.string(), turnBefore: z.string().nullable() });

/**
 * The delegations since a time in which a session was the parent or the child, oldest first. A task of format 1 does
 * not name its parent's turn, which is then the last one that began before it.
 */
export async function delegationsOf(
  { prisma, log }: Store,
  scope: Scope,
  sessionId: string,
  since: Date,
): Promise<Delegation[]> {
  const rows = await queryRows(
    prisma,
    childRow,
    sql`
    SELECT child.*, task.body, parent_id AS "parentSession", (
      SELECT id FROM turn WHERE session_id = parent_id AND started_at <= child."startedAt" ${paged({ limit: 1 })}
    ) AS "turnBefore"
    FROM session,
      LATERAL (SELECT ${COLUMNS} FROM turn WHERE session_id = session.id AND started_at >= ${since} AND ${within(scope)}) AS child,
      LATERAL (SELECT body FROM inbox WHERE session_id = session.id AND kind = 'message' LIMIT 1) AS task
    WHERE parent_id = ${sessionId} OR (session.id = ${sessionId} AND parent_id IS NOT NULL)
    ORDER BY child."startedAt", child.id`,
  );
  return readEach(log, rows, ({ body, parentSession, turnBefore, ...child }) => {
    const id = parentOf(parseInboxBody(body).trigger)?.turnId ?? turnBefore;
    return id ? [{ child, parent: { sessionId: parentSession, id } }] : [];
  }).values.flat();
}

/** Oldest first. */
export async function entriesOf(
  { prisma, log }: Store,
  sessionId: string,
  turnIds: string[],
): Promise<TimelineEntry[]> {
  const rows = await prisma.timeline.findMany({
    where: { sessionId, turnId: { in: turnIds } },
    orderBy: { id: 'asc' },
  });
  return readEach(log, rows, toEntry).values;
}
