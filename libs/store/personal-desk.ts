import type { Person } from '../core/address.js';
import type { Prisma } from './generated/client.js';
import { readEach } from './json-column.js';
import { listAnswers } from './knowledge/answers.js';
import { listReviews, type Review, toReview } from './reviews.js';
import { TRANSACTION_LIMITS } from './sql.js';
import type { Store } from './store.js';

// Finding, reading and erasing what a person has left at the desk: verified answers, votes and decisions.

export interface PersonId {
  platform: string;
  id: string;
}

/** Stands where an erased person was named in something that stays. No messenger has a user with this id. */
export const ERASED: Person = { id: 'erased', name: 'an erased person' };

/** How a person is named as an asker or a voter. */
const keyOf = ({ platform, id }: PersonId): string => `${platform}:${id}`;

/** How a person is named as a reviewer. */
const signatureOf = (person: PersonId): string => (person.platform === 'local' ? `cli:${person.id}` : keyOf(person));

/** Matches the stored JSON in which a person has this id. Prisma passes the text on to LIKE as it is. */
const namingId = (id: string): { contains: string } => ({
  contains: `"id":${JSON.stringify(id)}`.replace(/[\\%_]/g, '\\$&'),
});

async function reviewsWhere({ prisma, log }: Store, where: Prisma.ReviewWhereInput): Promise<Review[]> {
  return readEach(log, await prisma.review.findMany({ where, orderBy: { createdAt: 'asc' } }), toReview).values;
}

/** The cards that name this person as the first who voted against an answer. */
export async function complaintsBy(store: Store, { platform, id }: PersonId): Promise<Review[]> {
  const AND = [{ item: { contains: '"kind":"complaint"' } }, { item: namingId(id) }];
  return (await reviewsWhere(store, { AND, session: { platform } })).filter(
    ({ item: { subject } }) => subject.kind === 'complaint' && subject.voter.id === id,
  );
}

export async function hasDeskRowsOf(store: Store, person: PersonId): Promise<boolean> {
  const { prisma } = store;
  const counts = await prisma.$transaction([
    prisma.verifiedAnswer.count({ where: { OR: [{ askedBy: keyOf(person) }, { byId: signatureOf(person) }] } }),
    prisma.vote.count({ where: { voter: keyOf(person) } }),
    prisma.review.count({ where: { decision: namingId(signatureOf(person)) } }),
  ]);
  return counts.some((count) => count > 0);
}

export interface DeskHoldings {
  verifiedAnswers: object[];
  votes: object[];
  /** What a reviewer has decided, without the cards, which hold other people's words. */
  decisions: object[];
}

const vote = { turnId: true, voter: true, helpful: true, at: true } as const;

export async function deskHoldingsOf(store: Store, of: PersonId | { sessionId: string }): Promise<DeskHoldings> {
  const votesWhere = (where: Prisma.VoteWhereInput): Promise<object[]> =>
    store.prisma.vote.findMany({ where, select: vote, orderBy: { at: 'asc' } });
  const decisionsIn = (reviews: Review[]): object[] =>
    reviews.map(({ id, sessionId, turnId, decision }) => ({ reviewId: id, sessionId, turnId, ...decision }));
  if ('sessionId' in of)
    return {
      verifiedAnswers: await listAnswers(store, of),
      votes: await votesWhere({ ballot: of }),
      decisions: decisionsIn(await listReviews(store, { ...of, decided: true })),
    };

  const [key, signature] = [keyOf(of), signatureOf(of)];
  const asked = await listAnswers(store, { askedBy: key });
  const verified = (await listAnswers(store, { byId: signature })).filter(({ askedBy }) => askedBy !== key);
  return {
    // Whoever asked is no part of what is stored about the reviewer.
    verifiedAnswers: [...asked, ...verified.map(({ askedBy, ...answer }) => answer)],
    votes: await votesWhere({ voter: key }),
    decisions: decisionsIn(await reviewsWhere(store, { decision: namingId(signature) })),
  };
}

/** The verified answers that would go with these sessions, or with their asker. */
export const countAnswersOf = ({ prisma }: Store, sessionIds: string[], asker?: PersonId): Promise<number> =>
  prisma.verifiedAnswer.count({
    where: { OR: [{ sessionId: { in: sessionIds } }, ...(asker ? [{ askedBy: keyOf(asker) }] : [])] },
  });

/** Deletes the answers to a person's questions, and takes their name off those that they verified. */
export async function eraseAnswersOf({ prisma }: Store, person: PersonId): Promise<void> {
  await prisma.$transaction([
    prisma.verifiedAnswer.deleteMany({ where: { askedBy: keyOf(person) } }),
    prisma.verifiedAnswer.updateMany({
      where: { byId: signatureOf(person) },
      data: { byId: ERASED.id, byName: ERASED.name },
    }),
  ]);
}

/** Deletes a person's votes. Gives the turns whose answers they had voted against, and nobody else has. */
export async function eraseVotesOf({ prisma }: Store, person: PersonId): Promise<string[]> {
  const voter = keyOf(person);
  const alone = await prisma.vote.findMany({
    where: { voter, helpful: false, ballot: { votes: { none: { helpful: false, voter: { not: voter } } } } },
    select: { turnId: true },
  });
  await prisma.vote.deleteMany({ where: { voter } });
  return alone.map(({ turnId }) => turnId);
}

/** Stores a review's new item, and replaces a text in the stored copies of its turn's cards. */
export function rewriteReview(
  { prisma }: Store,
  { id, turnId, item }: Review,
  from: string,
  to: string,
): Promise<void> {
  const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
  return prisma.$transaction(async (transaction) => {
    await transaction.review.updateMany({ where: { id }, data: { item: JSON.stringify(item) } });
    const select = { key: true, content: true };
    for (const part of await transaction.outbox.findMany({ where: { turnId, isAnswer: false }, select })) {
      const content = part.content.split(inJson(from)).join(inJson(to));
      if (content !== part.content)
        await transaction.outbox.updateMany({ where: { key: part.key }, data: { content } });
    }
  }, TRANSACTION_LIMITS);
}
