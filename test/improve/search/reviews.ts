import { sql } from '../../../libs/store/sql.js';
import { upsertTurns } from '../../../libs/store/turns.js';

/** Stores a turn and its review, which has been decided if it has an `action`. */
export async function addReview({ prisma }, id, given) {
  const { session = id, agent = 'default', request = 'How long is leave?', dm = false, personal = false } = given;
  const { action, input, at, address = { platform: 'slack', chat: 'C1' } } = given;
  const person = { id: 'U777', name: 'Asker' };
  const asker = { person, address, dm };
  await prisma.session.createMany({ data: { id: session, platform: 'slack', chat: 'C1' }, skipDuplicates: true });
  const turn = { id, asker, agent, request, personal, trigger: 'chat', principal: '', state: 'ended', unasked: false };
  await prisma.$executeRaw(upsertTurns(session, [{ ...turn, spent: { usd: 0, tokens: 0 } }], sql`SELECT`));
  const answer = { text: 'About a month.', files: [], verdict: { kind: 'pass' }, earlier: [], observations: [] };
  const subject = { kind: 'answer', ...answer, voter: person, ...given.subject };
  const item = JSON.stringify({ asker, request, subject, personal });
  const decision = action && JSON.stringify({ action, input });
  await prisma.review.create({ data: { id, sessionId: session, turnId: id, item, decision, createdAt: at } });
  if (subject.kind !== 'complaint') return;
  const { votersAgainst = ['slack:U777'] } = given;
  const data = votersAgainst.map((voter) => ({ voter, helpful: false }));
  await prisma.ballot.create({ data: { turnId: id, sessionId: session, answer: '', votes: { createMany: { data } } } });
}
