import type { Asker } from '../core/address.js';
import { queryOf, vectorOf } from './search.js';
import { sql } from './sql.js';
import type { Store } from './store.js';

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
  text: string;
  terms: readonly string[];
}

/** Gives false if its audience has `limit` others. Saving one id again changes nothing. */
export async function saveMemory({ prisma }: Store, memory: NewMemory, limit: number): Promise<boolean> {
  const { id, audience, asker, sessionId, turnId, text, terms } = memory;
  const [, saved] = await prisma.$transaction([
    prisma.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('memory'), hashtext(${audience}))`,
    prisma.$executeRaw`
      INSERT INTO memory (id, audience, platform, author_id, session_id, turn_id, body, terms)
      SELECT ${id}, ${audience}, ${asker.address.platform}, ${asker.person.id}, ${sessionId}, ${turnId},
        ${JSON.stringify({ text, from: asker.person.name })}, ${vectorOf(sql`${terms.join(' ')}`)}
      WHERE ${limit} > (SELECT count(*) FROM memory WHERE audience = ${audience} AND id <> ${id} AND forgotten_in IS NULL)
      ON CONFLICT (id) DO UPDATE SET id = memory.id`,
  ]);
  return saved > 0;
}

export interface Recall {
  audiences: string[];
  /** Without them, all match. */
  terms?: readonly string[];
  /** A turn also sees what it has saved itself. */
  turnId?: string;
  limit: number;
  offset?: number;
}

/** The best matches first, and then the latest. */
export async function findMemories({ prisma }: Store, recall: Recall): Promise<Memory[]> {
  const { audiences, terms, turnId = '', limit, offset = 0 } = recall;
  const rows = await prisma.$queryRaw<{ id: string; body: string; at: Date }[]>`
    SELECT id, body, at FROM memory, (SELECT ${queryOf(terms ?? [])} AS query) AS wanted
    WHERE audience = ANY (${audiences}::text[]) AND (kept OR turn_id = ${turnId})
      AND forgotten_in IS NULL AND (${terms === undefined} OR terms @@ query)
    ORDER BY ts_rank(terms, query) DESC, at DESC, id LIMIT ${limit} OFFSET ${offset}`;
  return rows.map(({ id, body, at }) => ({ id, ...JSON.parse(body), at }));
}

/**
 * Also takes the turn that saved it out of the search of history. Gives false if these audiences have no such memory.
 * What the turn of a session forgets is only hidden until that turn is answered, as what it saves in its place is.
 */
export async function forgetMemory(
  { prisma }: Store,
  audiences: string[],
  id: string,
  forgottenIn?: string,
): Promise<boolean> {
  const turn = await prisma.memory.findFirst({
    where: { id, audience: { in: audiences } },
    select: { sessionId: true, turnId: true },
  });
  if (!turn) return false;
  // In this order, an indexer that is at the turn either finds nothing to index or has finished before the next step.
  await prisma.$transaction([
    prisma.unindexed.deleteMany({ where: turn }),
    prisma.exchange.deleteMany({ where: turn }),
    forgottenIn
      ? prisma.memory.updateMany({ where: { id }, data: { forgottenIn } })
      : prisma.memory.deleteMany({ where: { id } }),
  ]);
  return true;
}
