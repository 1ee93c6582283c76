import type { z } from 'zod';
import type { Address } from '../core/address.js';
import type { IdKind, MessengerSchema } from './catalog.js';
import { refuse, text } from './fields.js';
import { suggest } from './problems.js';

export const HOW_TO_FIND_IDS = 'See "Finding ids" in docs/access.md.';

function complaint({ platform, label, ids }: MessengerSchema, kind: IdKind, id: string): string {
  const format = ids[kind];
  if (!format && kind === 'group') return `${label} has no groups. List user ids.`;
  if (!format) return `${label} does not deliver the posts of other bots. Remove this key.`;
  if (/^[^,;\s]+[,;\s]+\S*\d/.test(id)) return 'This looks like several ids in one value. A list is written [A, B].';
  const rounded = /^-?\d[\d.]*e\+?\d+$/i.test(id);
  const cause = rounded
    ? 'This id was rounded, as spreadsheets do'
    : `Not a ${platform} ${kind} id, and a name cannot stand for one`;
  return `${cause}. ${format.howToFind}`;
}

export function parseId(
  messenger: MessengerSchema,
  kind: IdKind,
  typed: string,
  context: z.RefinementCtx,
  path: PropertyKey[] = [],
): string {
  const id = messenger.ids.normalize?.(typed) ?? typed;
  return messenger.ids[kind]?.pattern.test(id) ? id : refuse(context, complaint(messenger, kind, id), path);
}

const FORM = 'PLATFORM:CHAT_ID, such as slack:C0123ABCD';

/** `PLATFORM:dm`, `PLATFORM:CHAT_ID` or `PLATFORM:CHAT_ID/THREAD_ID`. */
export const addressSchema = (messengers: readonly MessengerSchema[]): z.ZodType<Address> =>
  text(FORM).transform((typed, context) => {
    const [, prefix, rest] = /^(\w+)\s*:(?!\/\/)\s*(.*)$/.exec(typed) ?? [];
    if (prefix === undefined || rest === undefined) return refuse(context, `Write ${FORM}. ${HOW_TO_FIND_IDS}`);
    const messenger = messengers.find(({ platform }) => platform === prefix.toLowerCase());
    if (!messenger) {
      const platforms = messengers.map(({ platform }) => platform);
      return refuse(context, `Unknown platform. ${suggest(prefix, platforms)}`);
    }
    const { platform } = messenger;
    if (rest.toLowerCase() === 'dm') return { platform, chat: 'dm' };

    const [chatId = '', ...threadParts] = rest.split('/');
    const chat = parseId(messenger, 'chat', chatId, context);
    if (threadParts.length === 0) return { platform, chat };
    const thread = parseId(messenger, 'thread', threadParts.join('/'), context);
    return thread === messenger.ids.mainThread ? { platform, chat } : { platform, chat, thread };
  });

/** The address of one place to post to, which `PLATFORM:dm` is not. */
export const destinationSchema = (messengers: readonly MessengerSchema[]): z.ZodType<Address> =>
  addressSchema(messengers).refine(({ chat }) => chat !== 'dm', 'Write the id of a channel, a group or one DM.');
