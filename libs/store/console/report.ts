import { z } from 'zod';
import { chatOf, namesOf } from '../../config/bindings.js';
import type { Binding } from '../../config/config.js';
import { joined, queryRows, type Sql, sql } from '../sql.js';
import type { Store } from '../store.js';
import { matches, type Scope, within } from './scope.js';

/** Which turns a report counts. A sub-agent counts as a part of its parent. */
export interface Selection {
  scope: Scope;
  /** Today's, which say what row each turn belongs to. */
  bindings: readonly Binding[];
  from: Date;
  before: Date;
  /** A chat, or one of its bindings as `namesOf` gives it. */
  binding?: string;
  agent?: string;
}

const NO_BINDING = 'no binding';
/** The rows of the turns that belong to no binding's row. */
export const OTHER_ROWS = ['schedule', 'webhook', 'terminal', 'mcp', NO_BINDING];

/** Each turn gets the chat of its `binding`, and as `part` that binding's own name. */
function selected({ scope, bindings, from, before, binding, agent }: Selection): Sql {
  const cases = bindings.map((each, index) => sql`WHEN ${matches(each)} THEN ${index + 1}::int`);
  const named = (names: string[]): Sql => sql`CASE
    WHEN trigger IN ('chat', 'handover') THEN coalesce((${names}::text[])[position], ${NO_BINDING}) ELSE trigger::text
  END`;
  return sql`(
    SELECT turn.*, binding, part FROM turn,
      LATERAL (SELECT CASE ${joined([sql`WHEN false THEN 0`, ...cases])} END AS position) AS first,
      LATERAL (SELECT ${named(bindings.map(chatOf))} AS binding, ${named(namesOf(bindings))} AS part) AS names
    WHERE started_at >= ${from}::timestamptz AND started_at < ${before}::timestamptz AND trigger <> 'delegation'
      AND ${within(scope)}
      ${binding === undefined ? sql`` : sql`AND ${binding}::text IN (binding, part)`}
      ${agent === undefined ? sql`` : sql`AND agent = ${agent}`}
  ) AS turn`;
}

/**
 * A search nearly always returns some passages, so what counts is whether the turn could use any. A turn that was
 * stopped says nothing about the sources. The inbox row of `ask_human` has the id of the turn that called it.
 */
const FOUND_NOTHING = sql`(
  lookup.turn_id IS NOT NULL AND outcome <> 'stopped' AND (
    cardinality(lookup.cited) = 0 OR outcome = 'silent'
    OR turn.id IN (SELECT message_id FROM inbox WHERE trigger = 'handover')
  )
)`;

const figuresRow = z.object({
  asked: z.number(),
  unasked: z.number(),
  answered: z.number(),
  undelivered: z.number(),
  silent: z.number(),
  declined: z.number(),
  shadowed: z.number(),
  rejected: z.number(),
  stopped: z.number(),
  open: z.number(),
  held: z.number(),
  handedOver: z.number(),
  answeredByPerson: z.number(),
  foundNothing: z.number(),
  votesUp: z.number(),
  votesDown: z.number(),
  medianWaitMs: z.number().nullable(),
  p95WaitMs: z.number().nullable(),
  medianPersonWaitMs: z.number().nullable(),
  usd: z.number(),
  tokens: z.number(),
});

/** docs/console.md says what each one counts. */
export type Figures = z.infer<typeof figuresRow>;

export const NO_FIGURES: Figures = figuresRow.parse(
  Object.fromEntries(Object.keys(figuresRow.shape).map((name) => [name, name.endsWith('Ms') ? null : 0])),
);

const groupRow = figuresRow.extend({
  binding: z.string().nullable(),
  part: z.string().nullable(),
  step: z.number().nullable(),
});

/**
 * The figures of each chat, of each step and of the whole, which has neither. If any chat has several bindings, each
 * binding's follow too, with its name in `part`. `starts` are the steps' beginnings, and steps count from 0. A turn's
 * row is first written with its first checkpoint, so a wait counts from its message.
 */
export async function reportFigures(
  { prisma }: Store,
  selection: Selection,
  starts: Date[],
): Promise<{ binding: string | null; part: string | null; step: number | null; figures: Figures }[]> {
  const counted = (condition: Sql): Sql => sql`count(*) FILTER (WHERE ${condition})::int`;
  const ended = (kind: keyof Figures): Sql => counted(sql`ending = ${kind}`);
  const wait = (share: number, of: Sql): Sql =>
    sql`round(percentile_cont(${share}::float8) WITHIN GROUP (ORDER BY wait_ms) FILTER (WHERE ${of}))`;
  const isAnswered = sql`ending = 'answered'`;
  const hasParts = new Set(selection.bindings.map(chatOf)).size < selection.bindings.length;
  const part = hasParts ? sql`part` : sql`NULL::text AS part`;
  const rows = await queryRows(
    prisma,
    groupRow,
    sql`
    WITH fact AS MATERIALIZED (
      SELECT binding, ${part},
        width_bucket(started_at, ${starts.map((start) => start.toISOString())}::timestamptz[]) - 1 AS step,
        CASE WHEN turn.trigger = 'handover' THEN NULL WHEN state <> 'ended' THEN 'open'
          WHEN delivery = 'failed' THEN 'undelivered' ELSE outcome::text END AS ending,
        turn.trigger = 'handover' AS is_handover, turn.trigger = 'handover' AND outcome = 'answered' AS by_person,
        turn.unasked, was_held, ${FOUND_NOTHING} AS found_nothing, up, down,
        date_part('epoch', ended_at - least(received_at, started_at)) * 1000 AS wait_ms,
        usd + delegated_usd AS usd, tokens + delegated_tokens AS tokens
      FROM ${selected(selection)}
        LEFT JOIN inbox ON inbox.session_id = turn.session_id AND inbox.seq = last_seq
        LEFT JOIN lookup ON lookup.turn_id = turn.id
        LEFT JOIN (
          SELECT turn_id, count(*) FILTER (WHERE helpful)::int AS up, count(*) FILTER (WHERE NOT helpful)::int AS down
          FROM vote GROUP BY 1
        ) AS votes ON votes.turn_id = turn.id
    )
    SELECT binding, ${part}, step,
      ${counted(sql`NOT is_handover`)} AS asked, ${counted(sql`unasked AND NOT is_handover`)} AS unasked,
      ${ended('answered')} AS answered, ${ended('undelivered')} AS undelivered, ${ended('silent')} AS silent,
      ${ended('declined')} AS declined, ${ended('shadowed')} AS shadowed, ${ended('rejected')} AS rejected,
      ${ended('stopped')} AS stopped, ${ended('open')} AS open, ${counted(sql`was_held`)} AS held,
      ${counted(sql`is_handover`)} AS "handedOver", ${counted(sql`by_person`)} AS "answeredByPerson",
      ${counted(sql`found_nothing`)} AS "foundNothing",
      coalesce(sum(up), 0)::int AS "votesUp", coalesce(sum(down), 0)::int AS "votesDown",
      ${wait(0.5, isAnswered)} AS "medianWaitMs", ${wait(0.95, isAnswered)} AS "p95WaitMs",
      ${wait(0.5, sql`by_person`)} AS "medianPersonWaitMs",
      round(coalesce(sum(usd), 0)::numeric, 6)::float8 AS usd, coalesce(sum(tokens), 0) AS tokens
    FROM fact GROUP BY GROUPING SETS ((), (binding), (step) ${hasParts ? sql`, (binding, part)` : sql``})`,
  );
  return rows.map(({ binding, part, step, ...figures }) => ({ binding, part, step, figures }));
}

const citedRow = z.object({ cited: z.string(), answers: z.number(), votesDown: z.number() });

/** The documents that the most answers and drafts in shadow have cited, each as `Lookup.cited` names it. */
export const mostCited = (
  { prisma }: Store,
  selection: Selection,
  limit: number,
): Promise<z.infer<typeof citedRow>[]> =>
  queryRows(
    prisma,
    citedRow,
    sql`
    SELECT document AS cited, count(*)::int AS answers, coalesce(sum(down), 0)::int AS "votesDown"
    FROM ${selected(selection)}
      JOIN lookup ON lookup.turn_id = turn.id
      LEFT JOIN (SELECT turn_id, count(*)::int AS down FROM vote WHERE NOT helpful GROUP BY 1) AS votes ON votes.turn_id = turn.id,
      unnest(lookup.cited) AS document
    WHERE outcome IN ('answered', 'shadowed')
    GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ${limit}`,
  );

const gapRow = z.object({
  question: z.string(),
  times: z.number(),
  lastAskedAt: z.date(),
  binding: z.string(),
  dm: z.boolean(),
  sessionId: z.string(),
  turnId: z.string(),
});

/** A question that found nothing, how often it did, and the latest turn in which it was asked. */
export type Gap = z.infer<typeof gapRow>;

/** The most frequent first, and then the latest. A turn that has seen personal data is left out, whoever asks. */
export const commonGaps = ({ prisma }: Store, selection: Selection, limit: number): Promise<Gap[]> =>
  queryRows(
    prisma,
    gapRow,
    sql`
    SELECT * FROM (
      SELECT DISTINCT ON (wording) title AS question, count(*) OVER (PARTITION BY wording)::int AS times,
        started_at AS "lastAskedAt", binding, dm, turn.session_id AS "sessionId", id AS "turnId"
      FROM ${selected(selection)} JOIN lookup ON lookup.turn_id = turn.id,
        LATERAL (SELECT lower(btrim(title, ${' \n?!.？！。'})) COLLATE "C" AS wording) AS evened
      WHERE ${FOUND_NOTHING} AND NOT personal AND title <> ''
      ORDER BY wording, started_at DESC, id
    ) AS gap ORDER BY times DESC, "lastAskedAt" DESC, "turnId" LIMIT ${limit}`,
  );
