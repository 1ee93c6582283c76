import { z } from 'zod';
import { OutcomeKind } from '../generated/enums.js';
import { readEach } from '../json-column.js';
import type { Outcome, TimelineEntry } from '../records.js';
import { queryRows, type Sql, sql } from '../sql.js';
import type { Store } from '../store.js';
import { toEntry } from '../timeline.js';
import { type Scope, within } from './scope.js';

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
  outcome: z.enum(OutcomeKind).nullable(),
  usd: z.number(),
  tokens: z.number(),
});
export type TurnSummary = z.infer<typeof summaryRow>;

/** Newest first, from just after the turn `before`. */
export interface TurnPage {
  before?: string;
  limit: number;
}

export interface TurnFilter {
  words: string[];
  outcome?: Outcome['kind'];
}

const COLUMNS = sql`
  id, session_id AS "sessionId", started_at AS "startedAt", platform, chat, author_name AS "authorName", agent, title,
  trigger = 'delegation' AS delegated, outcome::text, usd + delegated_usd AS usd, tokens + delegated_tokens AS tokens`;

const paged = ({ before, limit }: TurnPage): Sql => sql`
  ${before ? sql`AND (started_at, id) < ((SELECT started_at FROM turn WHERE id = ${before}), ${before})` : sql``}
  ORDER BY started_at DESC, id DESC LIMIT ${limit}`;

/** Under the C locale Postgres folds only ASCII, so any other word is looked for in each of its usual cases. */
function contains(word: string): Sql {
  const found = (spelling: string): Sql => sql`strpos(words, lower(${spelling})) > 0`;
  if (/^\p{ASCII}+$/u.test(word)) return found(word);
  const lower = word.toLowerCase();
  const capitalised = lower.replace(/^./u, (first) => first.toUpperCase());
  return sql`(${found(word)} OR ${found(lower)} OR ${found(capitalised)} OR ${found(word.toUpperCase())})`;
}

/** Each session that has a turn which fits, as its latest such turn. */
export function findSessions(
  { prisma }: Store,
  scope: Scope,
  { words, outcome }: TurnFilter,
  page: TurnPage,
): Promise<TurnSummary[]> {
  const fits = [...(outcome ? [sql`outcome = ${outcome}::outcome_kind`] : []), ...words.map(contains)].reduce(
    (all, each) => sql`${all} AND ${each}`,
    within(scope),
  );
  return queryRows(
    prisma,
    summaryRow,
    sql`
    SELECT ${COLUMNS} FROM turn AS listed
    WHERE ${fits} AND NOT EXISTS (
      SELECT FROM turn
      WHERE session_id = listed.session_id AND (started_at, id) > (listed.started_at, listed.id) AND ${fits}
    ) ${paged(page)}`,
  );
}

export const turnsIn = ({ prisma }: Store, scope: Scope, sessionId: string, page: TurnPage): Promise<TurnSummary[]> =>
  queryRows(
    prisma,
    summaryRow,
    sql`SELECT ${COLUMNS} FROM turn WHERE session_id = ${sessionId} AND ${within(scope)} ${paged(page)}`,
  );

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
