import type { Paragraph } from 'mdast';
import type { Doc } from '../channels/channel.js';
import { paragraph, strong } from '../channels/markdown/build.js';
import { paginate } from '../channels/paginate.js';
import { derivedId } from '../core/ids.js';
import { clip } from '../core/text.js';
import { contentOf, type Reader, type SettledAnswer } from '../store/outbox.js';
import type { Decision, NewPart } from '../store/records.js';
import { listReviews, type Review } from '../store/reviews.js';
import { describeDecision, releasesAnswer } from './actions.js';
import { buttonsKey } from './card.js';
import { legibly } from './dossier.js';
import { KEEP, keepOffer } from './keep-offer.js';
import { withMeanwhile } from './meanwhile.js';

// Once a review is decided, the last message of its card loses its buttons and ends in a line that says who decided
// what. If that message has no room, the line is a message of its own. An answer that can be kept gets a button for that.

const REASON_CHARACTERS = 300;

type Settled = SettledAnswer['delivery'];

function lineFor({ item }: Review, decision: Decision, delivery?: Settled): Paragraph {
  const { subject } = item;
  const said = strong(describeDecision(decision, subject.kind, delivery));
  const isUndelivered = delivery === 'failed' && releasesAnswer(decision, subject.kind);
  const reason = decision.reason && !item.personal && `Reason: ${clip(legibly(decision.reason), REASON_CHARACTERS)}`;
  const notes = [
    reason,
    isUndelivered && 'The operator can send it again from the console.',
    keepOffer(item, decision),
  ];
  return paragraph(said, ...notes.flatMap((note) => (note ? `\n${note}` : [])));
}

const correctionKey = ({ id }: Review, delivery: Settled): string => derivedId(id, 'delivery', delivery);

/** The parts that write the line or, given a `delivery`, rewrite it. There are none if the card was never queued. */
export async function decidedCardParts(
  store: Reader,
  review: Review,
  decision: Decision,
  delivery?: Settled,
): Promise<NewPart[]> {
  const { id, turnId, item } = review;
  const address = item.cardAt;
  const posted = address && (await contentOf(store, buttonsKey(id)));
  if (!address || posted?.kind !== 'message') return [];

  const { children: card } = withMeanwhile(posted.doc, item);
  const line = lineFor(review, decision, delivery);
  const keep = keepOffer(item, decision) ? [{ label: 'Keep', data: `${KEEP}:${id}` }] : undefined;
  const part = (key: string, children: Doc['children'], replaces?: string): NewPart => {
    const buttons = children.includes(line) ? keep : undefined;
    return { key, address, turnId, replaces, content: { kind: 'message', doc: { type: 'root', children }, buttons } };
  };
  const longest: Doc = { type: 'root', children: [...card, lineFor(review, decision, 'failed')] };
  const hasRoom = paginate(address.platform, longest).length === 1;
  const [cardKey, lineKey] = [derivedId(id, 'decided', 0), derivedId(id, 'decided', 1)];

  if (hasRoom) return [part(delivery ? correctionKey(review, delivery) : cardKey, [...card, line], buttonsKey(id))];
  if (delivery) return [part(correctionKey(review, delivery), [line], lineKey)];
  return [part(cardKey, card, buttonsKey(id)), part(lineKey, [line])];
}

/** Says on the card of a released answer that it was not delivered, or that it has been after all. */
export async function correctCard(store: Reader, { delivery, ...turn }: SettledAnswer): Promise<NewPart[]> {
  const reviews = await listReviews(store, { ...turn, decided: true });
  const review = reviews.find(({ decision, item }) => decision && releasesAnswer(decision, item.subject.kind));
  return review?.decision ? decidedCardParts(store, review, review.decision, delivery) : [];
}
