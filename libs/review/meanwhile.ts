import type { BlockContent } from 'mdast';
import type { Doc } from '../channels/channel.js';
import { code, paragraph, strong } from '../channels/markdown/build.js';
import { paginate } from '../channels/paginate.js';
import { bindingOf, type Desks, deskOf, isUndecided } from '../config/bindings.js';
import { type Asker, addressKey } from '../core/address.js';
import { newId } from '../core/ids.js';
import { principalOf } from '../core/principal.js';
import { contentOf, type Reader } from '../store/outbox.js';
import type { Meanwhile, ReviewItem } from '../store/records.js';
import { amendReview, openRequestsOf } from '../store/reviews.js';
import { buttonsKey } from './card.js';
import { meanwhileSection } from './dossier.js';

// What people say while a call waits for approval is added to its card, just above the buttons.

/** A chat's card shows less of each message than the console, so that the latest always has room. */
const CHARACTERS_IN_CHAT = 300;

/** Whether the speaker is a person who is heard there, and whose own cards would reach all who read the asker's. */
export function mayBeQuoted(config: Desks, speaker: Asker, asker: Asker): boolean {
  if (principalOf(speaker).kind !== 'person' || !bindingOf(config, speaker) || isUndecided(config, asker)) return false;
  const [own, desk] = [deskOf(config, speaker), deskOf(config, asker)];
  if (!own || !desk) return desk === undefined;
  return addressKey(own.chat) === addressKey(desk.chat) && desk.reviewers.every((id) => own.reviewers.includes(id));
}

/** The ways to show it, fullest first. The last has no words of anyone's. */
function versionsOf({ latest, count }: Meanwhile, personal: boolean): BlockContent[][] {
  const quoted = latest.map((_, dropped) => {
    const { heading, text } = meanwhileSection({ latest: latest.slice(dropped), count }, CHARACTERS_IN_CHAT);
    return [paragraph(strong(heading)), code(text)];
  });
  const pointer = [paragraph(strong(`Said meanwhile: ${count}`), ', to be read in the console.')];
  return personal ? [pointer] : [...quoted, pointer];
}

/** The last message of a card, with as much as fits of what has been said. */
export function withMeanwhile(posted: Doc, { meanwhile, personal, cardAt }: ReviewItem): Doc {
  if (!meanwhile || !cardAt) return posted;
  const pages = versionsOf(meanwhile, personal).map(
    (nodes): Doc => ({ ...posted, children: [...posted.children, ...nodes] }),
  );
  return pages.find((page) => paginate(cardAt.platform, page).length === 1) ?? posted;
}

/** Brings the open requests of a session and its sub-agents up to date. `store` is a transaction. */
export async function showMeanwhile(store: Reader, sessionId: string, meanwhile: Meanwhile | undefined): Promise<void> {
  for (const { id, turnId, item: before } of await openRequestsOf(store, sessionId)) {
    if (JSON.stringify(before.meanwhile) === JSON.stringify(meanwhile)) continue;
    const item = { ...before, meanwhile };
    const [address, replaces] = [item.cardAt, buttonsKey(id)];
    const posted = await contentOf(store, replaces);
    const edits =
      address && posted?.kind === 'message'
        ? [{ key: newId(), address, turnId, replaces, content: { ...posted, doc: withMeanwhile(posted.doc, item) } }]
        : [];
    await amendReview(store, id, item, edits);
  }
}
