import type { Button, Press, PressReply } from '../channels/channel.js';
import { bindingOf } from '../config/bindings.js';
import type { Config } from '../config/config.js';
import { derivedId } from '../core/ids.js';
import { principalKeyOf } from '../core/principal.js';
import { listReviews, openLateReview } from '../store/reviews.js';
import type { Store } from '../store/store.js';
import { findTurn } from '../store/turns.js';
import { castVote, findBallot } from '../store/votes.js';
import { decide } from './decide.js';
import { draftReview } from './open.js';

export const [UP, DOWN] = ['up', 'down'];

/** Someone who votes to and fro would otherwise fill the desk with cards. */
const CARDS_PER_ANSWER = 3;

export const voteButtons = (turnId: string): Button[] => [
  { label: '👍', data: `${UP}:${turnId}` },
  { label: '👎', data: `${DOWN}:${turnId}` },
];

/** Counts a vote. The desk has one card for an answer for as long as any vote stands against it. */
export async function answerVote(
  desk: { config: Config; store: Store },
  { user, address }: Press,
  { turnId, helpful }: { turnId: string; helpful: boolean },
): Promise<PressReply> {
  const { config, store } = desk;
  const [turn, answer] = await Promise.all([findTurn(store, turnId), findBallot(store, turnId)]);
  if (!turn || !answer) return { say: 'That answer is no longer stored, so it takes no votes.' };
  const { sessionId, asker, agent, request, personal } = turn;
  const voter = { ...asker, person: user };
  if (address.platform !== asker.address.platform || !bindingOf(config, voter))
    return { say: 'Only those whom I answer here can vote.' };

  const against = await castVote(store, { turnId, voter: principalKeyOf(voter), helpful });
  const cards = (await listReviews(store, { sessionId, turnId })).filter(
    ({ item }) => item.subject.kind === 'complaint',
  );
  const standing = cards.find(({ decision }) => decision?.action !== 'withdraw');
  if (standing && against === 0) await decide(store, standing, { action: 'withdraw' });
  if (!standing && !helpful && cards.length < CARDS_PER_ANSWER) {
    const id = derivedId(turnId, 'complaint', cards.length);
    const subject = { ...answer, kind: 'complaint' as const, voter: user };
    const { review, parts } = await draftReview(desk, {
      id,
      sessionId,
      turnId,
      asker,
      agent,
      request,
      subject,
      personal,
    });
    await openLateReview(store, sessionId, review, parts);
  }
  return {
    say: helpful
      ? 'Thank you. Your vote is counted.'
      : 'Thank you. A reviewer is shown this answer. To ask a person, write !human.',
  };
}
