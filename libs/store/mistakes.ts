import { readEach } from './json-column.js';
import type { Decision } from './records.js';
import { toReview } from './reviews.js';
import type { Store } from './store.js';
import { type VotedReview, withVotes } from './votes.js';

const CORRECTING: Decision['action'][] = ['reject', 'edit', 'revise', 'answer'];

export interface Mistake extends VotedReview {
  /** Some turn of its conversation has been shown personal data, which any later answer may repeat. */
  nearPersonalData: boolean;
}

/**
 * The latest reviews of an agent's turns that a reviewer corrected or a 👎 opened, newest first. The match is on the
 * stored text, so the caller still has to look at each one's subject and decision.
 */
export async function listMistakes(
  store: Store,
  { agent, since, limit }: { agent: string; since: Date; limit: number },
): Promise<Mistake[]> {
  const { prisma, log } = store;
  const rows = await prisma.review.findMany({
    where: {
      createdAt: { gte: since },
      session: { turns: { some: { agent } } },
      OR: [
        ...CORRECTING.map((action) => ({ decision: { contains: `"action":"${action}"` } })),
        { item: { contains: '"kind":"complaint"' } },
      ],
    },
    include: { session: { select: { turns: { where: { personal: true }, select: { id: true }, take: 1 } } } },
    orderBy: [{ createdAt: 'desc' }, { id: 'asc' }],
    take: limit,
  });
  const turns = await prisma.turn.findMany({
    where: { agent, id: { in: rows.map(({ turnId }) => turnId) } },
    select: { id: true },
  });
  const own = new Set(turns.map(({ id }) => id));
  const { values } = readEach(
    log,
    rows.filter(({ turnId }) => own.has(turnId)),
    (row) => ({ ...toReview(row), nearPersonalData: row.session.turns.length > 0 }),
  );
  return withVotes(store, values);
}
