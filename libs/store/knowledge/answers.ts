import type { VerifiedAnswer as Row } from '../generated/client.js';
import { databaseNow, idRow, queryRows, sql } from '../sql.js';
import type { Store } from '../store.js';

/** An answer that a reviewer has kept, so that an agent finds it for the next such question. */
export interface VerifiedAnswer {
  id: string;
  agent: string;
  question: string;
  answer: string;
  /** Who kept it, or last edited it. */
  by: { id: string; name: string };
  /** The key of the principal who asked. */
  askedBy?: string;
  sessionId?: string;
  verifiedAt: Date;
  /** The key of its passage. */
  key: string;
}

/** What an edit changes. */
export interface AnswerContent extends Pick<VerifiedAnswer, 'question' | 'answer' | 'by' | 'key'> {
  terms: string[];
  questionTerms: string[];
}

export interface AnswerFilter {
  agent?: string;
  /** Any of these, where `agent` is not given. */
  agents?: string[];
  /** Text that the question or the answer holds, in any letter case. */
  text?: string;
  sessionId?: string;
  askedBy?: string;
  byId?: string;
  keys?: readonly string[];
  limit?: number;
  offset?: number;
}

const omit = { terms: true, questionTerms: true } as const;

const answerOf = ({ byId, byName, askedBy, sessionId, ...row }: Omit<Row, keyof typeof omit>): VerifiedAnswer => ({
  ...row,
  by: { id: byId, name: byName },
  askedBy: askedBy ?? undefined,
  sessionId: sessionId ?? undefined,
});

/** Does nothing if there is one with this id. */
export async function addAnswer(
  { prisma }: Store,
  { by, ...answer }: AnswerContent & Pick<VerifiedAnswer, 'id' | 'agent' | 'askedBy' | 'sessionId'>,
): Promise<void> {
  await prisma.verifiedAnswer.createMany({ data: { ...answer, byId: by.id, byName: by.name }, skipDuplicates: true });
}

export async function changeAnswer(
  { prisma }: Store,
  id: string,
  { by, ...content }: AnswerContent,
  key?: string,
): Promise<boolean> {
  const data = { ...content, byId: by.id, byName: by.name, verifiedAt: await databaseNow(prisma) };
  return (await prisma.verifiedAnswer.updateMany({ where: { id, key }, data })).count > 0;
}

/** Deletes an answer. Returns false if there is none with this id, or if `key` is given and is no longer its key. */
export const retireAnswer = async ({ prisma }: Store, id: string, key?: string): Promise<boolean> =>
  (await prisma.verifiedAnswer.deleteMany({ where: { id, key } })).count > 0;

export async function findAnswer({ prisma }: Store, id: string): Promise<VerifiedAnswer | undefined> {
  const row = await prisma.verifiedAnswer.findUnique({ where: { id }, omit });
  return row ? answerOf(row) : undefined;
}

/** Newest first. */
export async function listAnswers({ prisma }: Store, filter: AnswerFilter = {}): Promise<VerifiedAnswer[]> {
  const { agent, agents, sessionId, askedBy, byId, text, keys, limit, offset } = filter;
  // Prisma passes the text on to LIKE as it is.
  const holds = { contains: text?.replaceAll('\0', '').replace(/[\\%_]/g, '\\$&'), mode: 'insensitive' } as const;
  const rows = await prisma.verifiedAnswer.findMany({
    where: {
      agent: agent ?? (agents && { in: agents }),
      sessionId,
      askedBy,
      byId,
      ...(keys && { key: { in: [...keys] } }),
      ...(text && { OR: [{ question: holds }, { answer: holds }] }),
    },
    orderBy: [{ verifiedAt: 'desc' }, { id: 'asc' }],
    take: limit,
    skip: offset,
    omit,
  });
  return rows.map(answerOf);
}

/** The agent's answers that have the most of these terms, newest first. A term in the question counts double. */
export async function answersWithTerms(
  { prisma }: Store,
  agent: string,
  terms: string[],
  limit: number,
): Promise<(VerifiedAnswer & { terms: string[] })[]> {
  const query = sql`
    SELECT id FROM verified_answer WHERE agent = ${agent} AND terms && ${terms}::text[]
    ORDER BY (
      SELECT sum((asked = ANY(question_terms))::int + (asked = ANY(terms))::int) FROM unnest(${terms}::text[]) AS asked
    ) DESC, cardinality(question_terms), verified_at DESC
    LIMIT ${limit}`;
  const ids = (await queryRows(prisma, idRow, query)).map(({ id }) => id);
  if (ids.length === 0) return [];
  const rows = await prisma.verifiedAnswer.findMany({
    where: { id: { in: ids } },
    orderBy: { verifiedAt: 'desc' },
    omit: { questionTerms: true },
  });
  return rows.map(({ terms, ...row }) => ({ ...answerOf(row), terms }));
}
