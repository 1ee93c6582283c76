import type { z } from 'zod';
import type { IdKind, MessengerSchema } from './catalog.js';
import { parseId } from './chat-ids.js';
import { list, refuse, text } from './fields.js';
import { GROUP_PREFIX, MEMBERS } from './groups.js';

/** A list of people, before its messenger is known. */
export const people = list(text('a user id, or "group:ID" in quotes'));

export const meansMembers = (typed: string): boolean => typed.toLowerCase() === MEMBERS;

const isIdOf = ({ ids }: MessengerSchema, kind: IdKind, typed: string): boolean =>
  ids[kind]?.pattern.test(typed) ?? false;

/** Checks one entry of a list of people: a user id, `group:ID` or `members`. */
export function parsePerson(
  messenger: MessengerSchema,
  typed: string,
  context: z.RefinementCtx,
  path: PropertyKey[] = [],
): string {
  if (meansMembers(typed)) {
    const instead = messenger.ids.group ? `"*" or "group:ID"` : '"*"';
    return messenger.hasGuests
      ? MEMBERS
      : refuse(context, `${messenger.label} does not tell members from guests. Write ${instead}.`, path);
  }
  const [, group] = /^group\s*:\s*(.*)$/is.exec(typed) ?? [];
  if (group === undefined) {
    return isIdOf(messenger, 'group', typed) && !isIdOf(messenger, 'user', typed)
      ? refuse(context, `This is the id of a group. Write "${GROUP_PREFIX}${typed}".`, path)
      : parseId(messenger, 'user', typed, context, path);
  }
  const id = parseId(messenger, 'group', group, context, path);
  return typeof id === 'string' ? GROUP_PREFIX + id : id;
}
