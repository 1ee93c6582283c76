import { z } from 'zod';
import type { Asker } from '../core/address.js';
import type { Prisma } from './generated/client.js';
import { readEach } from './json-column.js';
import { parseMemory } from './schemas/memory.js';
import { queryOf, vectorOf } from './search.js';
import { queryRows, sql } from './sql.js';
import type { Store, Write } from './store.js';

export interface Memory {
  id: string;
  text: string;
  /** Who said it, by their name at the time. */
  from: string;
  at: Date;
}

export interface NewMemory {
  id: string;
  audience: string;
  asker: Asker;
  sessionId: string;
  turnId: string;
  /** Set when only this agent may find it. */
  agent?: string;
  text: string;
  terms: readonly string[];
}

/** Gives false if its audience has `limit` others. Saving one id again changes nothing. */
export async function saveMemory({ prisma }: Store, memory: NewMemory, limit: number): Promise<boolean> {
  const { id, audience, asker, sessionId, turnId, agent, text, terms } = memory;
  const [, saved] = await prisma.$transaction([
    prisma.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('memory'), hashtext(${audience}))`,
    prisma.$executeRaw`
      INSERT INTO memory (id, audience, platform, author_id, session_id, turn_id, agent, body, terms)
      SELECT ${id}, ${audience}, ${asker.address.platform}, ${asker.person.id}, ${sessionId}, ${turnId},
        ${agent ?? null}, ${JSON.stringify({ text, from: asker.person.name })}, ${vectorOf(sql`${terms.join(' ')}`)}
      WHERE ${limit} > (SELECT count(*) FROM memory WHERE audience = ${audience} AND id <> ${id} AND forgotten_in IS NULL)
      ON CONFLICT (id) DO UPDATE SET id = memory.id`,
  ]);
  return saved > 0;
}

/** Whose memories may be seen: those of these audiences, but for the ones that only another agent may find. */
export interface MemoryScope {
  audiences: string[];
  agent: string;
}

export interface Recall extends MemoryScope {
  /** Without them, all match. */
  terms?: readonly string[];
  /** A turn also sees what it has saved itself. */
  turnId?: string;
  limit: number;
  offset?: number;
}

const memoryRow = z.object({ id: z.string(), body: z.string(), at: z.date() });

/** The best matches first, and then the latest. */
export async function findMemories({ prisma, log }: Store, recall: Recall): Promise<Memory[]> {
  const { audiences, agent, terms, turnId = '', limit, offset = 0 } = recall;
  const rows = await queryRows(
    prisma,
    memoryRow,
    sql`
    SELECT id, body, at FROM memory, (SELECT ${queryOf(terms ?? [])} AS query) AS wanted
    WHERE audience = ANY (${audiences}::text[]) AND coalesce(agent = ${agent}, true) AND (kept OR turn_id = ${turnId})
      AND forgotten_in IS NULL AND (${terms === undefined} OR terms @@ query)
    ORDER BY ts_rank(terms, query) DESC, at DESC, id LIMIT ${limit} OFFSET ${offset}`,
  );
  return readEach(log, rows, ({ id, body, at }) => ({ id, ...parseMemory(body), at })).values;
}

const within = ({ audiences, agent }: MemoryScope): Prisma.MemoryWhereInput => ({
  audience: { in: audiences },
  OR: [{ agent: null }, { agent }],
});

/** Whether the agent has memories here that no other agent may find. */
export const hasOwnMemories = async ({ prisma }: Store, { audiences, agent }: MemoryScope): Promise<boolean> =>
  (await prisma.memory.count({ where: { audience: { in: audiences }, agent } })) > 0;

/** Deletes memories, and takes the turns that saved them out of the search of history. Gives how many there were. */
async function deleteMemories(transaction: Prisma.TransactionClient, where: Prisma.MemoryWhereInput): Promise<number> {
  const found = await transaction.memory.findMany({ where, select: { sessionId: true, turnId: true } });
  if (found.length === 0) return 0;
  // In this order, an indexer that is at the turn either finds nothing to index or has finished before the next step.
  await transaction.turn.updateMany({
    where: { id: { in: found.map(({ turnId }) => turnId) } },
    data: { indexed: true },
  });
  await transaction.exchange.deleteMany({ where: { OR: found } });
  return (await transaction.memory.deleteMany({ where })).count;
}

/** Deletes a memory at once. Gives false if the scope has none with that id. */
export const deleteMemory = ({ prisma }: Store, scope: MemoryScope, id: string): Promise<boolean> =>
  prisma.$transaction(async (transaction) => (await deleteMemories(transaction, { id, ...within(scope) })) > 0);

/** Hides a memory until the turn ends. Gives false if the scope has none with that id that the turn can find. */
export async function forgetMemory(
  { prisma }: Store,
  scope: MemoryScope,
  id: string,
  turnId: string,
): Promise<boolean> {
  const findable = [{ OR: [{ kept: true }, { turnId }] }, { OR: [{ forgottenIn: null }, { forgottenIn: turnId }] }];
  const where = { id, ...within(scope), AND: findable };
  return (await prisma.memory.updateMany({ where, data: { forgottenIn: turnId } })).count > 0;
}

/** Makes what a turn saved and forgot last. */
export const keepMemoryChanges =
  (sessionId: string, turnId: string): Write =>
  async (transaction) => {
    await transaction.memory.updateMany({ where: { sessionId, turnId }, data: { kept: true } });
    await deleteMemories(transaction, { forgottenIn: turnId });
  };

/** Deletes what a turn saved, and brings back what it forgot. */
export const undoMemoryChanges =
  (sessionId: string, turnId: string): Write =>
  async (transaction) => {
    await transaction.memory.deleteMany({ where: { sessionId, turnId, kept: false } });
    await transaction.memory.updateMany({ where: { forgottenIn: turnId }, data: { forgottenIn: null } });
  };
