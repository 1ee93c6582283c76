import type { BlockContent, Link } from 'mdast';
import type { Button, Doc } from '../channels/channel.js';
import { code, doc, paragraph, strong } from '../channels/markdown/build.js';
import { layout } from '../channels/markdown/layout.js';
import { messengerOf } from '../channels/messengers.js';
import { paginate } from '../channels/paginate.js';
import type { Config } from '../config/config.js';
import type { Address } from '../core/address.js';
import { derivedId } from '../core/ids.js';
import { head } from '../core/text.js';
import type { NewPart, OutboxContent, ReviewItem } from '../store/records.js';
import type { Review } from '../store/reviews.js';
import { allowsCalls, type Choice, choicesFor, isBatch, nameOf } from './actions.js';
import { dossierOf, dossierText, type Section } from './dossier.js';
import { configuredUrl } from './sign-in.js';

type Carded = Pick<Review, 'id' | 'sessionId' | 'turnId' | 'item'>;

/** How much of a section stands in the chat. The whole dossier is attached when any has more. */
const CENTRAL_CHARACTERS = 6000;
const BACKGROUND_CHARACTERS = 600;
const MAX_SECTIONS = 12;
/** The last message of a tool request is at most this full, to leave room for what is said while it waits. */
const MAX_FILL = 0.7;

/** Calls that are decided together are never cut. They share a card only while they are short. */
function roomFor({ central, latestLast }: Section, { subject }: ReviewItem): number {
  if (central && isBatch(subject)) return Infinity;
  return central || latestLast ? CENTRAL_CHARACTERS : BACKGROUND_CHARACTERS;
}

function sectionNodes({ heading, text, latestLast }: Section, room: number): BlockContent[] {
  if (text.length <= room) return [paragraph(strong(heading)), code(text)];
  const shown = latestLast ? text.slice(head(text, text.length - room).length) : head(text, room);
  return [paragraph(strong(heading), latestLast ? ' (its end)' : ' (its start)'), code(shown)];
}

export const linkTo = (url: string): Link => ({ type: 'link', url, children: [{ type: 'text', value: url }] });

/** A message's last line, which leads to a page of the console. There is none unless `console.url` is set. */
export const consoleLine = (url: string | undefined, path: string): (string | Link)[] =>
  url ? ['\nIn the console: ', linkTo(`${url}${path}`)] : [];

function layOut(
  { id, sessionId, item }: Carded,
  at: Address,
  config: Config,
): { attachments: OutboxContent[]; pages: Doc[] } {
  const dossier = dossierOf(item);
  const top = paragraph(strong(dossier.title), `\n${dossier.origin}`);
  if (item.personal) {
    // The card shows nothing else, so even an address on this machine is better than none.
    const url = configuredUrl(config);
    const pointer = paragraph(
      `This conversation holds personal data. Read ${isBatch(item.subject) ? 'and allow the calls' : 'it'} in the console`,
      ...(url ? [', at ', linkTo(`${url}/reviews/${id}`)] : []),
      `\nTo sign in, send me !console in a direct message. At a terminal: agate review show ${id}`,
    );
    return { attachments: [], pages: paginate(at.platform, doc(top, pointer)) };
  }

  const { sections } = dossier;
  const shown = isBatch(item.subject) ? sections : sections.slice(0, MAX_SECTIONS);
  const isCut = shown.length < sections.length || shown.some((each) => each.text.length > roomFor(each, item));
  const body = shown.flatMap((each) => sectionNodes(each, roomFor(each, item)));
  const name = `review-${id}.txt`;
  const foot = paragraph(
    isCut ? `Not all of it fits here. The whole is in ${name}, above.` : `Review ${id}`,
    ...consoleLine(config.console.url, `/reviews/${id}`),
  );
  const pages = paginate(at.platform, doc(top, ...body, foot));
  const isCrowded =
    item.subject.kind === 'tool' && messengerOf(at.platform).fill(layout(pages.at(-1) ?? doc())) > MAX_FILL;
  const files = 'files' in item.subject ? item.subject.files : [];
  return {
    attachments: [
      ...files.map((file): OutboxContent => ({ kind: 'file', sessionId, file })),
      ...(isCut ? [{ kind: 'text' as const, name, text: dossierText(dossier) }] : []),
    ],
    pages: isCrowded ? [...paginate(at.platform, doc(top, ...body)), doc(foot)] : pages,
  };
}

/** The key of the last part of a card, which has its buttons. */
export const buttonsKey = (id: string): string => derivedId(id, 'card');

/** A card that hides several calls, since they may hold personal data, can only deny them. */
export const choicesOnCard = ({ subject, personal }: ReviewItem): Choice[] =>
  choicesFor(subject).filter(({ action }) => !(personal && isBatch(subject) && allowsCalls(action)));

/** The buttons come last, so that nobody decides before all of it has arrived. */
export function cardParts(review: Carded, config: Config): NewPart[] {
  const { id, turnId, item } = review;
  const address = item.cardAt;
  if (!address) return [];
  const { attachments, pages } = layOut(review, address, config);
  const buttons = choicesOnCard(item).map(
    (choice): Button => ({ label: choice.label, style: choice.style, data: `${nameOf(choice)}:${id}` }),
  );
  return [
    ...attachments.map((content, index) => ({ key: derivedId(id, 'attachment', index), address, content, turnId })),
    ...pages.map((page, index): NewPart => {
      const isLast = index === pages.length - 1;
      const content = { kind: 'message' as const, doc: page, buttons: isLast ? buttons : undefined };
      return { key: isLast ? buttonsKey(id) : derivedId(id, 'card', index), address, content, turnId };
    }),
  ];
}
