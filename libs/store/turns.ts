import type { Asker } from '../core/address.js';
import { ALERT_SENDER_ID } from '../core/principal.js';
import { head } from '../core/text.js';
import type { Trigger } from '../core/trigger.js';
import type { Waiting } from '../core/waiting.js';
import { reviewIdOf } from '../core/waiting.js';
import type { Turn as TurnRow, TurnState } from './generated/client.js';
import { readEach } from './json-column.js';
import type { Outcome, Spend } from './records.js';
import { place, wasIn } from './schemas/address.js';
import { parseOutcome, parseRequest } from './schemas/turns.js';
import type { Sql } from './sql.js';
import { sql } from './sql.js';
import type { Store, Write } from './store.js';

/** What became of an answer: `failed` if any of its parts has, and `sent` once all of them are. */
export type AnswerDelivery = 'pending' | 'sent' | 'failed';

/** How far a turn has got. The console, `!why`, `!stop` and a parent turn all go by this row. */
export interface Turn {
  id: string;
  sessionId: string;
  trigger: Trigger['kind'];
  unasked: boolean;
  /** As `principalKey` gives it. */
  principal: string;
  asker: Asker;
  agent: string;
  request: string;
  lastSeq?: number;
  state: TurnState;
  waiting?: Waiting;
  /** `held` and `handed_over` stay until the turn has another outcome. */
  outcome?: Outcome;
  /** Missing if it has no answer to send. */
  delivery?: AnswerDelivery;
  /** On its own calls. */
  spent: Spend;
  /** With what its sub-agents spent. */
  cost: Spend;
  /** Whether it has been shown personal data. */
  personal: boolean;
  endedAt?: Date;
}

export type TurnUpdate = Omit<Turn, 'sessionId' | 'cost' | 'endedAt'>;

/** `holdsUpAsker`, for a row of `turn`. */
export const HOLDS_UP_ASKER: Sql = sql`(turn.trigger <> 'handover' AND NOT turn.unasked AND turn.author_id !~ ${ALERT_SENDER_ID})`;

const TITLE_CHARACTERS = 160;
const NAME_CHARACTERS = 80;
const SEARCHED_CHARACTERS = 1000;

/** The start of a text, without what a text column of Postgres refuses. */
const plain = (text: string, length: number): string => head(text, length).toWellFormed().replaceAll('\0', '\ufffd');

function toRow(sessionId: string, turn: TurnUpdate): object {
  const { asker, agent, request, waiting, outcome } = turn;
  const { address, person } = asker;
  const name = plain(person.name, NAME_CHARACTERS);
  const texts = [request, outcome?.kind === 'answered' ? outcome.text : ''];
  const words = [sessionId, `${address.platform}:${address.chat}`, person.id, name, agent, ...texts];
  return {
    platform: address.platform,
    chat: address.chat,
    thread: address.thread,
    ...turn.spent,
    id: turn.id,
    trigger: turn.trigger,
    unasked: turn.unasked,
    principal: turn.principal,
    agent,
    last_seq: turn.lastSeq,
    state: turn.state,
    waiting_for: waiting?.for,
    review_id: reviewIdOf(waiting),
    outcome: outcome?.kind,
    result: outcome && JSON.stringify(outcome),
    delivery: turn.delivery,
    former_chat: asker.formerChat,
    dm: asker.dm,
    author_id: person.id,
    author_name: name,
    was_in: asker.wasIn && JSON.stringify(asker.wasIn),
    request: JSON.stringify(request),
    title: plain(request, TITLE_CHARACTERS),
    words: words.map((each) => plain(each, SEARCHED_CHARACTERS).toLowerCase()).join(' '),
    personal: turn.personal,
  };
}

/** A statement that writes the rows of turns if the query `when` gives a row. */
export const upsertTurns = (sessionId: string, turns: readonly TurnUpdate[], when: Sql): Sql => sql`
  INSERT INTO turn (
    id, session_id, trigger, principal, agent, last_seq, started_at, ended_at, state, waiting_for, review_id, outcome,
    result, was_held, delivery, usd, tokens, platform, chat, thread, former_chat, dm, author_id, author_name, request,
    title, words, personal, unasked, was_in
  )
  SELECT id, ${sessionId}, trigger, principal, agent, last_seq, now(), CASE state WHEN 'ended' THEN now() END, state,
    waiting_for, review_id, outcome, result, outcome IS NOT DISTINCT FROM 'held', delivery, usd, tokens, platform, chat,
    thread, former_chat, dm, author_id, author_name, request, title, words, personal, unasked, was_in
  FROM json_populate_recordset(NULL::turn, ${JSON.stringify(turns.map((turn) => toRow(sessionId, turn)))}::json)
  WHERE EXISTS (${when})
  ON CONFLICT (id) DO UPDATE SET
    ended_at = excluded.ended_at, state = excluded.state, waiting_for = excluded.waiting_for,
    review_id = excluded.review_id, outcome = coalesce(excluded.outcome, turn.outcome),
    result = coalesce(excluded.result, turn.result), was_held = turn.was_held OR excluded.was_held,
    delivery = excluded.delivery, usd = excluded.usd, tokens = excluded.tokens, words = excluded.words,
    personal = turn.personal OR excluded.personal, last_seq = excluded.last_seq, request = excluded.request,
    unasked = excluded.unasked, title = coalesce(nullif(turn.title, ''), excluded.title)`;

export function waitingOf({ waitingFor, reviewId }: Pick<TurnRow, 'waitingFor' | 'reviewId'>): Waiting | undefined {
  if (waitingFor === null) return undefined;
  const isForPerson = waitingFor === 'approval' || waitingFor === 'settlement' || waitingFor === 'release';
  return isForPerson ? { for: waitingFor, reviewId: reviewId ?? '' } : { for: waitingFor };
}

type AskerColumns = Pick<TurnRow, 'platform' | 'chat' | 'thread' | 'formerChat' | 'dm' | 'authorId' | 'authorName'>;

export const askerOfRow = ({ platform, chat, thread, formerChat, dm, authorId, authorName }: AskerColumns): Asker => ({
  person: { id: authorId, name: authorName },
  address: place.parse({ platform, chat, thread: thread ?? undefined }),
  dm,
  formerChat: formerChat ?? undefined,
});

export function toTurn(row: TurnRow): Turn {
  const { id, sessionId, trigger, unasked, principal, agent, state, usd, tokens, personal } = row;
  return {
    id,
    sessionId,
    trigger,
    unasked,
    principal,
    asker: { ...askerOfRow(row), ...(row.wasIn && { wasIn: wasIn.parse(JSON.parse(row.wasIn)) }) },
    agent,
    request: parseRequest(row.request),
    lastSeq: row.lastSeq ?? undefined,
    state,
    waiting: waitingOf(row),
    outcome: row.result === null ? undefined : parseOutcome(row.result),
    delivery: row.delivery ?? undefined,
    spent: { usd, tokens },
    cost: { usd: usd + row.delegatedUsd, tokens: tokens + row.delegatedTokens },
    personal,
    endedAt: row.endedAt ?? undefined,
  };
}

/** The turns of these sessions, oldest first: all of them, or only those that have not ended. */
export async function listTurns({ prisma, log }: Store, sessionIds: string[], only?: 'open'): Promise<Turn[]> {
  const where = { sessionId: { in: sessionIds }, state: only && { not: 'ended' as const } };
  const rows = await prisma.turn.findMany({ where, orderBy: { startedAt: 'asc' } });
  return readEach(log, rows, toTurn).values;
}

/** A session's latest turns that have an outcome, newest first: anyone's, or one principal's. */
export async function latestOutcomes(
  { prisma, log }: Store,
  where: { sessionId: string; principal?: string },
  limit: number,
): Promise<Turn[]> {
  const rows = await prisma.turn.findMany({
    where: { ...where, outcome: { not: null } },
    orderBy: [{ startedAt: 'desc' }, { lastSeq: 'desc' }],
    take: limit,
  });
  return readEach(log, rows, toTurn).values;
}

export async function findTurn({ prisma }: Store, id: string): Promise<Turn | undefined> {
  const row = await prisma.turn.findUnique({ where: { id } });
  return row ? toTurn(row) : undefined;
}

const ANSWERED = new Set<Outcome['kind'] | null | undefined>(['answered', 'held', 'shadowed']);

/** Whether the chat turn that took a principal's message at row `seq` has sent an answer, or put one before the desk. */
export async function isAnswered(
  { prisma }: Store,
  sessionId: string,
  principal: string,
  seq: number,
): Promise<boolean> {
  const row = await prisma.turn.findFirst({
    where: { sessionId, principal, trigger: 'chat', lastSeq: { gte: seq } },
    orderBy: { lastSeq: 'asc' },
    select: { outcome: true },
  });
  return ANSWERED.has(row?.outcome);
}

/** What became of a turn's answer, if it has one to send. */
export async function deliveryOf({ prisma }: Store, turnId: string): Promise<AnswerDelivery | undefined> {
  const row = await prisma.turn.findUnique({ where: { id: turnId }, select: { delivery: true } });
  return row?.delivery ?? undefined;
}

/** What a session's turns have cost, with their sub-agents. */
export async function spentIn({ prisma }: Store, sessionId: string): Promise<Spend> {
  const { _sum: sum } = await prisma.turn.aggregate({
    where: { sessionId },
    _sum: { usd: true, tokens: true, delegatedUsd: true, delegatedTokens: true },
  });
  return { usd: (sum.usd ?? 0) + (sum.delegatedUsd ?? 0), tokens: (sum.tokens ?? 0) + (sum.delegatedTokens ?? 0) };
}

/** Adds what a sub-agent spent to the turn that it worked for. */
export const addDelegatedCost =
  (turnId: string, { usd, tokens }: Spend): Write =>
  (transaction) =>
    transaction.turn.updateMany({
      where: { id: turnId },
      data: { delegatedUsd: { increment: usd }, delegatedTokens: { increment: tokens } },
    });
