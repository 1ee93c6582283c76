import type { JudgedAnswer } from './records.js';
import type { Review } from './reviews.js';
import { parseBallotAnswer } from './schemas/reviews.js';
import type { Store, Write } from './store.js';

/** Lets people vote on a turn's answer. */
export const openBallot =
  (sessionId: string, turnId: string, answer: JudgedAnswer): Write =>
  (transaction) =>
    transaction.ballot.createMany({
      data: { turnId, sessionId, answer: JSON.stringify(answer) },
      skipDuplicates: true,
    });

export async function findBallot({ prisma }: Store, turnId: string): Promise<JudgedAnswer | undefined> {
  const row = await prisma.ballot.findUnique({ where: { turnId } });
  return row ? parseBallotAnswer(row.answer) : undefined;
}

/** Records a person's one vote, in the place of any earlier one. */
export async function castVote(
  { prisma }: Store,
  { turnId, voter, helpful }: { turnId: string; voter: string; helpful: boolean },
): Promise<void> {
  await prisma.vote.upsert({
    where: { turnId_voter: { turnId, voter } },
    create: { turnId, voter, helpful },
    update: { helpful },
  });
}

export const isVotedDown = async ({ prisma }: Store, turnId: string): Promise<boolean> =>
  (await prisma.vote.count({ where: { turnId, helpful: false } })) > 0;

export interface VotedReview extends Review {
  /** For a complaint: the principals whose 👎 still stands, oldest vote first. A card can outlast them all. */
  votersAgainst: string[];
}

export async function withVotes<R extends Review>({ prisma }: Store, reviews: R[]): Promise<(R & VotedReview)[]> {
  const turnIds = reviews.flatMap(({ item, turnId }) => (item.subject.kind === 'complaint' ? turnId : []));
  const ballots = await prisma.ballot.findMany({
    where: { turnId: { in: turnIds } },
    select: { turnId: true, votes: { where: { helpful: false }, select: { voter: true }, orderBy: { at: 'asc' } } },
  });
  const voters = new Map(ballots.map(({ turnId, votes }) => [turnId, votes.map(({ voter }) => voter)]));
  return reviews.map((review) => ({ ...review, votersAgainst: voters.get(review.turnId) ?? [] }));
}

export interface VoteCount {
  up: number;
  down: number;
}

/** The votes on each of these turns whose answer takes any, by the turn's id. */
export async function countVotes({ prisma }: Store, turnIds: string[]): Promise<Map<string, VoteCount>> {
  const ballots = await prisma.ballot.findMany({
    where: { turnId: { in: turnIds } },
    select: { turnId: true, votes: { select: { helpful: true } } },
  });
  return new Map(
    ballots.map(({ turnId, votes }) => {
      const up = votes.filter(({ helpful }) => helpful).length;
      return [turnId, { up, down: votes.length - up }];
    }),
  );
}
