import type { Asker, Platform } from '../core/address.js';
import { memoized } from '../core/memo.js';
import { type Principal, principalOf } from '../core/principal.js';
import type { Binding, Config, Desk, Memberships } from './config.js';

// A list of people holds user ids, `group:ID` and `members`. Whether it has someone is true, false or not known.

/** The full members of a workspace. In a list of people and in the store, it is one more group. */
export const MEMBERS = 'members';
export const GROUP_PREFIX = 'group:';

/** How long the messenger's answer stays in force when it cannot be had again. */
export const MEMBERSHIP_LASTS_MINUTES = 30;

/** The group that an entry of a list names, if it names one. */
export function groupIn(entry: string): string | undefined {
  if (entry === MEMBERS) return MEMBERS;
  return entry.startsWith(GROUP_PREFIX) ? entry.slice(GROUP_PREFIX.length) : undefined;
}

export interface Group {
  platform: Platform;
  id: string;
}

export const groupKey = ({ platform, id }: Group): string => `${platform}:${id}`;

const groupsNamed = (platform: Platform, entries: string[]): Group[] =>
  entries.flatMap((entry) => groupIn(entry) ?? []).map((id) => ({ platform, id }));

const groupsAtDesk = (desk: Desk | undefined): Group[] => (desk ? groupsNamed(desk.chat.platform, desk.reviewers) : []);

const onceEach = (groups: Group[]): Group[] => [...new Map(groups.map((group) => [groupKey(group), group])).values()];

/** Every message asks for these, and a config can have thousands of bindings. A reload replaces their list. */
const groupsOfBindings = memoized((bindings: readonly Binding[]): Group[] =>
  onceEach(
    bindings.flatMap(({ platform, users, except = [], review }) => [
      ...groupsNamed(platform, users === '*' ? except : [...users, ...except]),
      ...groupsAtDesk(review),
    ]),
  ),
);

/** Every group that the config names, once each. */
export const groupsOf = ({ bindings, review }: Pick<Config, 'bindings' | 'review'>): Group[] =>
  onceEach([...groupsOfBindings(bindings), ...groupsAtDesk(review.desk)]);

/** The ids of the groups that the config names on one messenger, sorted. */
export const groupIdsOn = (config: Pick<Config, 'bindings' | 'review'>, platform: string): string[] =>
  groupsOf(config)
    .flatMap((group) => (group.platform === platform ? group.id : []))
    .sort();

/** It is undefined if the messenger's answer is not known. */
const isMember = (memberships: Memberships | undefined, group: Group, userId: string): boolean | undefined =>
  memberships?.groups.get(groupKey(group))?.get(userId);

/** Whether a list has this user. It is undefined if that depends on a membership that is not known. */
export function isListed(
  memberships: Memberships | undefined,
  entries: readonly string[],
  platform: Platform,
  userId: string,
): boolean | undefined {
  const answers = entries.map((entry) => {
    const id = groupIn(entry);
    return id === undefined ? entry === userId : isMember(memberships, { platform, id }, userId);
  });
  if (answers.includes(true)) return true;
  return answers.includes(undefined) ? undefined : false;
}

/** The sender's principal. A person's has their groups, if the config names any on their messenger. */
export function principalWithGroups(
  config: Pick<Config, 'bindings' | 'review' | 'memberships'>,
  asker: Asker,
): Principal {
  const principal = principalOf(asker);
  if (principal.kind !== 'person' || principal.platform === 'local') return principal;
  const { platform } = principal;
  const named = groupIdsOn(config, platform);
  const groups = named.filter((id) => isMember(config.memberships, { platform, id }, principal.id));
  return named.length > 0 ? { ...principal, groups } : principal;
}

/** Notes which groups the asker of a new turn is in, as far as that is known. */
export function withGroupsNoted(config: Pick<Config, 'bindings' | 'review' | 'memberships'>, asker: Asker): Asker {
  const { wasIn: _earlier, ...plain } = asker;
  const { platform } = asker.address;
  if (platform === 'local') return plain;
  const known = groupIdsOn(config, platform).flatMap((id): [string, boolean][] => {
    const isIn = isMember(config.memberships, { platform, id }, asker.person.id);
    return isIn === undefined ? [] : [[id, isIn]];
  });
  return known.length > 0 ? { ...plain, wasIn: Object.fromEntries(known) } : plain;
}

/** The memberships, with this asker's as they were when their turn began. */
export function asTheyWere(now: Memberships | undefined, { wasIn, person, address }: Asker): Memberships | undefined {
  const { platform } = address;
  if (!wasIn || platform === 'local') return now;
  const then = Object.entries(wasIn).map(
    ([id, isIn]) => [groupKey({ platform, id }), new Map([[person.id, isIn]])] as const,
  );
  return { groups: new Map([...(now?.groups ?? []), ...then]) };
}
