import type { BlockContent, Link } from 'mdast';
import type { Button, Doc } from '../channels/channel.js';
import { code, doc, paragraph, strong } from '../channels/markdown/build.js';
import { paginate } from '../channels/paginate.js';
import type { Config } from '../config/config.js';
import type { Address } from '../core/address.js';
import { derivedId } from '../core/ids.js';
import { head } from '../core/text.js';
import type { NewPart, OutboxContent } from '../store/records.js';
import type { Review } from '../store/reviews.js';
import { choicesFor } from './actions.js';
import { dossierOf, dossierText, type Section } from './dossier.js';
import { configuredUrl } from './sign-in.js';

type Carded = Pick<Review, 'id' | 'sessionId' | 'turnId' | 'item'>;

/** How much of a section stands in the chat. The whole dossier is attached when any has more. */
const CENTRAL_CHARACTERS = 6000;
const BACKGROUND_CHARACTERS = 600;
const MAX_SECTIONS = 12;

const roomFor = ({ central, latestLast }: Section): number =>
  central || latestLast ? CENTRAL_CHARACTERS : BACKGROUND_CHARACTERS;

function sectionNodes(section: Section): BlockContent[] {
  const { heading, text, latestLast } = section;
  const room = roomFor(section);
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
      'This conversation holds personal data. Read it in the console',
      ...(url ? [', at ', linkTo(`${url}/reviews/${id}`)] : []),
      `\nTo sign in, send me !console in a direct message. At a terminal: agate review show ${id}`,
    );
    return { attachments: [], pages: paginate(at.platform, doc(top, pointer)) };
  }

  const { sections } = dossier;
  const isCut = sections.length > MAX_SECTIONS || sections.some((each) => each.text.length > roomFor(each));
  const body = sections.slice(0, MAX_SECTIONS).flatMap(sectionNodes);
  const name = `review-${id}.txt`;
  const foot = paragraph(
    isCut ? `Not all of it fits here. The whole is in ${name}, above.` : `Review ${id}`,
    ...consoleLine(config.console.url, `/reviews/${id}`),
  );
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
export function cardParts(review: Carded, config: Config): NewPart[] {
  const { id, turnId, item } = review;
  const address = item.cardAt;
  if (!address) return [];
  const { attachments, pages } = layOut(review, address, config);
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
