import type { Button, Press, PressReply } from '../channels/channel.js';
import { bindingOf } from '../config/bindings.js';
import type { Config } from '../config/config.js';
import { derivedId } from '../core/ids.js';
import { principalKeyOf } from '../core/principal.js';
import type { ReviewSubject } from '../store/records.js';
import { listReviews, openLateReview, type Review } from '../store/reviews.js';
import type { Store } from '../store/store.js';
import { findTurn, type Turn } from '../store/turns.js';
import { castVote, findBallot, isVotedDown } from '../store/votes.js';
import { closeReview } from './decide.js';
import { draftReview } from './open.js';

interface Needs {
  config: Config;
  store: Store;
}

export const [UP, DOWN] = ['up', 'down'];

/** The last of an answer's cards is never withdrawn, or someone who votes to and fro could fill the desk. */
const CARDS_PER_ANSWER = 3;

export const voteButtons = (turnId: string): Button[] => [
  { label: '👍', data: `${UP}:${turnId}` },
  { label: '👎', data: `${DOWN}:${turnId}` },
];

async function complaintsAbout(store: Store, { id: turnId, sessionId }: Turn): Promise<Review[]> {
  return (await listReviews(store, { sessionId, turnId })).filter(({ item }) => item.subject.kind === 'complaint');
}

const stands = ({ decision }: Review): boolean => decision?.action !== 'withdraw';

/** Posts an answer to the desk, unless it has a card there already. */
async function complain(desk: Needs, turn: Turn, subject: ReviewSubject): Promise<void> {
  const cards = await complaintsAbout(desk.store, turn);
  if (cards.some(stands)) return;
  const { id: turnId, sessionId, asker, agent, request, personal } = turn;
  const about = { sessionId, turnId, asker, agent, request, subject, personal };
  const { review, parts } = await draftReview(desk, { ...about, id: derivedId(turnId, 'complaint', cards.length) });
  await openLateReview(desk.store, sessionId, review, parts);
}

async function withdrawComplaint(store: Store, turn: Turn): Promise<void> {
  const cards = await complaintsAbout(store, turn);
  const card = cards.find(stands);
  if (card && cards.length < CARDS_PER_ANSWER) await closeReview(store, card, { action: 'withdraw' });
}

/** Counts a vote. The desk has one card for an answer for as long as any vote stands against it. */
export async function answerVote(
  desk: Needs,
  { user, address }: Press,
  { turnId, helpful }: { turnId: string; helpful: boolean },
): Promise<PressReply> {
  const { config, store } = desk;
  const [turn, answer] = await Promise.all([findTurn(store, turnId), findBallot(store, turnId)]);
  if (!turn || !answer) return { say: 'That answer is no longer stored, so it takes no votes.' };
  const voter = { ...turn.asker, person: user };
  if (address.platform !== voter.address.platform || !bindingOf(config, voter))
    return { say: 'Only those whom I answer here can vote.' };

  await castVote(store, { turnId, voter: principalKeyOf(voter), helpful });
  if (!helpful) await complain(desk, turn, { ...answer, kind: 'complaint', voter: user });
  // Presses are handled side by side, so even a vote against may have been taken back by now.
  if (!(await isVotedDown(store, turnId))) await withdrawComplaint(store, turn);
  return {
    say: helpful
      ? 'Thank you. Your vote is counted.'
      : 'Thank you. This answer has gone to a reviewer. To ask a person, write !human.',
  };
}
