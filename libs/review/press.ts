import type { Press, PressReply } from '../channels/channel.js';
import { deskOf } from '../config/bindings.js';
import type { Config, Desk } from '../config/config.js';
import { queueParts } from '../store/outbox.js';
import type { Decision } from '../store/records.js';
import { findReview, listReviews, type Review } from '../store/reviews.js';
import type { Store } from '../store/store.js';
import { choicesFor, wasUnjudged } from './actions.js';
import { cardParts } from './card.js';
import { decide } from './decide.js';
import { JUDGE_ALL, SHOW_CARDS } from './outage.js';

export interface FrontDesk {
  config: Config;
  store: Store;
  /** Called for each session that a decision has made due. */
  decided(sessionId: string): void;
}

const CARDS_PER_PRESS = 10;
const NOT_A_REVIEWER = { say: 'Only a listed reviewer can decide this.' };

/** Today's config says who may decide, whatever it said when the card was posted. */
function mayDecide(config: Config, { item }: Review, { address, user }: Press): boolean {
  const desk: Desk | undefined = deskOf(config, item.asker);
  return desk?.chat.platform === address.platform && desk.reviewers.includes(user.id);
}

const signature = ({ address, user }: Press): Decision['by'] => ({
  id: `${address.platform}:${user.id}`,
  name: user.name,
});

export async function answerPress(desk: FrontDesk, press: Press): Promise<PressReply> {
  const { config, store } = desk;
  if (press.data === JUDGE_ALL || press.data === SHOW_CARDS) return answerOutagePress(desk, press);

  const [action, id = ''] = press.data.split(':');
  const review = /^[0-9a-f]+$/.test(id) ? await findReview(store, id) : undefined;
  const choice = review && choicesFor(review.item.subject).find((each) => each.action === action);
  if (!review || !choice) return { say: 'This button belongs to no review that I know.' };
  if (!mayDecide(config, review, press)) return NOT_A_REVIEWER;

  const { subject, personal } = review.item;
  if (choice.asksFor && press.input === undefined && !review.decision) {
    const initial = choice.action === 'edit' && subject.kind === 'answer' && !personal ? subject.text : undefined;
    return { form: { title: choice.label, label: choice.asksFor, initial } };
  }
  const input = choice.asksFor && press.input;
  const { counted, say } = await decide(store, review, { action: choice.action, by: signature(press), input });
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
    await queueParts(store, folded.slice(0, CARDS_PER_PRESS).flatMap(cardParts));
    return { say: `Waiting: ${folded.length}. Decide the cards that are shown, then press again for more.` };
  }
  let count = 0;
  for (const review of mine) {
    if (!(await decide(store, review, { action: 'rejudge', by: signature(press) })).counted) continue;
    decided(review.sessionId);
    count++;
  }
  return { say: `Sent to the judge again: ${count}.` };
}
