import type { Press, PressReply } from '../channels/channel.js';
import type { Config } from '../config/config.js';
import type { Viewer } from '../store/console/access.js';
import { hasFailedPart, queueParts } from '../store/outbox.js';
import { findReview, listReviews, type Review } from '../store/reviews.js';
import type { Store } from '../store/store.js';
import { allowsCalls, nameOf, wasUnjudged } from './actions.js';
import { cardParts, choicesOnCard } from './card.js';
import { accessProblem, decide, type Given, ownItemProblem } from './decide.js';
import { JUDGE_ALL, SHOW_CARDS } from './outage.js';
import { covers, signatureOf } from './viewer.js';
import { answerVote, DOWN, UP } from './votes.js';

export interface FrontDesk {
  config: Config;
  store: Store;
  /** Called for each session that a decision has made due. */
  decided(sessionId: string): void;
}

const CARDS_PER_PRESS = 10;
export const NOT_A_REVIEWER = { say: 'Only a listed reviewer can decide this.' };

export const viewerOf = ({ address, user }: Press): Viewer => ({ ...user, via: address.platform });
const mayDecide = (config: Config, { item }: Review, press: Press): boolean =>
  covers(config, viewerOf(press), item.asker);
const signature = (press: Press): Given['by'] => signatureOf(viewerOf(press));

export async function answerPress(desk: FrontDesk, press: Press): Promise<PressReply> {
  const { config, store } = desk;
  if (press.data === JUDGE_ALL || press.data === SHOW_CARDS) return answerOutagePress(desk, press);

  const [action, id = ''] = press.data.split(':');
  const isId = /^[0-9a-f]+$/.test(id);
  if (isId && (action === UP || action === DOWN))
    return answerVote(desk, press, { turnId: id, helpful: action === UP });
  const review = isId ? await findReview(store, id) : undefined;
  const choice = review && choicesOnCard(review.item).find((each) => nameOf(each) === action);
  if (!review || !choice) return { say: 'This button belongs to no review that I know.' };
  if (!mayDecide(config, review, press)) return NOT_A_REVIEWER;

  const { subject, personal } = review.item;
  const given = { action: choice.action, by: signature(press), input: choice.asksFor && press.input };
  // This comes before any form, so that nobody writes a text in vain.
  const refusal =
    !review.decision && (ownItemProblem(config, review.item, given) ?? accessProblem(config, review.item, given));
  if (refusal) return { say: refusal };
  if (allowsCalls(choice.action) && !review.decision && (await hasFailedPart(store, cardParts(review, config))))
    return { say: `A part of this card could not be posted. Decide in the console, or see: agate review show ${id}` };
  if (choice.asksFor && press.input === undefined && !review.decision) {
    const initial = choice.action === 'edit' && subject.kind === 'answer' && !personal ? subject.text : undefined;
    return { form: { title: choice.label, label: choice.asksFor, initial } };
  }
  const { counted, say } = await decide(desk, review, given);
  if (counted) desk.decided(review.sessionId);
  return { say };
}

async function answerOutagePress({ config, store, decided }: FrontDesk, press: Press): Promise<PressReply> {
  const unjudged = (await listReviews(store, { decided: false })).filter(({ item }) => wasUnjudged(item.subject));
  if (unjudged.length === 0) return { say: 'No answer is waiting for the judge.' };
  const mine = unjudged.filter((review) => mayDecide(config, review, press));
  if (mine.length === 0) return NOT_A_REVIEWER;

  if (press.data === SHOW_CARDS) {
    const folded = mine.filter(({ item }) => item.folded);
    await queueParts(
      store,
      folded.slice(0, CARDS_PER_PRESS).flatMap((review) => cardParts(review, config)),
    );
    return { say: `Waiting: ${folded.length}. Decide the cards that are shown, then press again for more.` };
  }
  let count = 0;
  for (const review of mine) {
    if (!(await decide({ config, store }, review, { action: 'rejudge', by: signature(press) })).counted) continue;
    decided(review.sessionId);
    count++;
  }
  return { say: `Sent to the judge again: ${count}.` };
}
