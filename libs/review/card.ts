import type { Button, Doc } from '../channels/channel.js';
import { code, doc, paragraph, strong } from '../channels/markdown/build.js';
import { paginate } from '../channels/paginate.js';
import type { Address } from '../core/address.js';
import { derivedId } from '../core/ids.js';
import { head } from '../core/text.js';
import type { NewPart, OutboxContent } from '../store/records.js';
import type { Review } from '../store/reviews.js';
import { choicesFor } from './actions.js';
import { dossierOf, dossierText, type Section } from './dossier.js';

type Carded = Pick<Review, 'id' | 'sessionId' | 'turnId' | 'item'>;

/** How much of a section stands in the chat. The whole dossier is attached when any has more. */
const CENTRAL_CHARACTERS = 6000;
const BACKGROUND_CHARACTERS = 600;
const MAX_SECTIONS = 12;

const roomFor = ({ central }: Section): number => (central ? CENTRAL_CHARACTERS : BACKGROUND_CHARACTERS);

function layOut(
  { id, sessionId, item }: Carded,
  at: Address,
  consoleUrl?: string,
): { attachments: OutboxContent[]; pages: Doc[] } {
  const dossier = dossierOf(item);
  const top = paragraph(strong(dossier.title), `\n${dossier.origin}`);
  if (item.personal) {
    const url = consoleUrl && `${consoleUrl}/reviews/${id}`;
    const pointer = paragraph(
      'This conversation holds personal data. Read it in the console',
      ...(url ? [', at ', { type: 'link' as const, url, children: [{ type: 'text' as const, value: url }] }] : []),
      `\nTo sign in, send me !console in a direct message. At a terminal: agate review show ${id}`,
    );
    return { attachments: [], pages: paginate(at.platform, doc(top, pointer)) };
  }

  const { sections } = dossier;
  const isCut = sections.length > MAX_SECTIONS || sections.some((each) => each.text.length > roomFor(each));
  const body = sections.slice(0, MAX_SECTIONS).flatMap((section) => {
    const shown = head(section.text, roomFor(section));
    return [paragraph(strong(section.heading), shown === section.text ? '' : ' (its start)'), code(shown)];
  });
  const name = `review-${id}.txt`;
  const foot = paragraph(isCut ? `Not all of it fits here. The whole is in ${name}, above.` : `Review ${id}`);
  const files = 'files' in item.subject ? item.subject.files : [];
  return {
    attachments: [
      ...files.map((file): OutboxContent => ({ kind: 'file', sessionId, file })),
      ...(isCut ? [{ kind: 'text' as const, name, text: dossierText(dossier) }] : []),
    ],
    pages: paginate(at.platform, doc(top, ...body, foot)),
  };
}

/** The key of the last part of a card, which has its buttons. */
export const buttonsKey = (id: string): string => derivedId(id, 'card');

/** The buttons come last, so that nobody decides before all of it has arrived. */
export function cardParts(review: Carded, consoleUrl?: string): NewPart[] {
  const { id, turnId, item } = review;
  const address = item.cardAt;
  if (!address) return [];
  const { attachments, pages } = layOut(review, address, consoleUrl);
  const buttons = choicesFor(item.subject).map(
    ({ action, label, style }): Button => ({ label, style, data: `${action}:${id}` }),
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
