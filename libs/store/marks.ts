import { TRANSACTION_LIMITS } from './sql.js';
import type { Store } from './store.js';

export interface TurnAt {
  sessionId: string;
  turnId: string;
}

/**
 * Records that a turn has searched, and gives each passage that it found a number in the conversation. A passage that
 * was found before keeps its number. Gives the numbers by the passages' keys.
 */
export function markPassages(
  { prisma }: Store,
  { sessionId, turnId }: TurnAt,
  keys: string[],
): Promise<Map<string, number>> {
  return prisma.$transaction(async (transaction) => {
    // The searches of one batch, and those of sub-agents, run side by side.
    await transaction.$executeRaw`SELECT FROM session WHERE id = ${sessionId} FOR NO KEY UPDATE`;
    await transaction.lookup.createMany({ data: { turnId, sessionId }, skipDuplicates: true });
    const known = await transaction.passageMark.findMany({ where: { sessionId, passageKey: { in: keys } } });
    const { _max: highest } = await transaction.passageMark.aggregate({ where: { sessionId }, _max: { number: true } });
    const added = [...new Set(keys)]
      .filter((key) => !known.some(({ passageKey }) => passageKey === key))
      .map((passageKey, position) => ({ sessionId, passageKey, number: (highest.number ?? 0) + position + 1 }));
    await transaction.passageMark.createMany({ data: added });
    return new Map([...known, ...added].map(({ passageKey, number }) => [passageKey, number]));
  }, TRANSACTION_LIMITS);
}

/** Those of the numbers that a search in this conversation has given out, by their passages' keys. */
export async function findMarks({ prisma }: Store, sessionId: string, numbers: number[]): Promise<Map<string, number>> {
  const rows = await prisma.passageMark.findMany({ where: { sessionId, number: { in: numbers } } });
  return new Map(rows.map(({ passageKey, number }) => [passageKey, number]));
}

/** Records the documents that a turn's latest draft cites. */
export async function recordCited(
  { prisma }: Store,
  { sessionId, turnId }: TurnAt,
  documents: { source: string; document: string }[],
): Promise<void> {
  const cited = [...new Set(documents.map(({ source, document }) => `${source} ${document}`))];
  // A draft that cites nothing is a gap in the sources only if its turn has searched them.
  if (cited.length === 0) await prisma.lookup.updateMany({ where: { turnId }, data: { cited } });
  else await prisma.lookup.upsert({ where: { turnId }, create: { turnId, sessionId, cited }, update: { cited } });
}
