import type { WebClient } from '@slack/web-api';
import { MEMBERS } from '../../config/groups.js';
import type { Channel } from '../channel.js';
import { answerEach } from '../groups.js';
import { allowing, toSendError } from './failures.js';

/** Slack allows about 20 calls of `usergroups.users.list` a minute, so each list is kept, and longer if there are many. */
const KEEP_LIST_MS = 30_000;
const KEEP_PER_GROUP_MS = 3000;

export interface Groups extends Pick<Channel, 'isMember'> {
  /** Drops the list that is kept of a user group. */
  forget(group: string): void;
}

export function createGroups(web: WebClient): Groups {
  const lists = new Map<string, { users: Promise<Set<string>>; expiresAt: number }>();
  let home: { team_id?: string; enterprise_id?: string } | undefined;

  /** A failure is kept too, or each person who writes would repeat it. */
  function usersIn(usergroup: string, keepMs: number): Promise<Set<string>> {
    const known = lists.get(usergroup);
    if (known && known.expiresAt > performance.now()) return known.users;
    const users = web.usergroups.users.list({ usergroup }).then(
      (list) => new Set(list.users),
      (error: unknown) => {
        const { failure } = toSendError(error);
        const waitMs = failure.kind === 'retry' ? failure.afterMs : undefined;
        entry.expiresAt = performance.now() + (waitMs ?? KEEP_PER_GROUP_MS);
        throw error;
      },
    );
    const entry = { users, expiresAt: performance.now() + keepMs };
    lists.set(usergroup, entry);
    return users;
  }

  /** In an Enterprise organisation, the members of all its workspaces count. */
  async function isFullMember(userId: string): Promise<boolean> {
    home ??= await web.auth.test();
    const { user } =
      (await web.users.info({ user: userId }).catch(allowing('user_not_found', 'user_not_visible'))) ?? {};
    if (!user || user.deleted || user.is_restricted || user.is_ultra_restricted || user.is_stranger) return false;
    const isInOrganisation = Boolean(home.enterprise_id) && user.enterprise_user?.enterprise_id === home.enterprise_id;
    return isInOrganisation || (Boolean(home.team_id) && user.team_id === home.team_id);
  }

  return {
    isMember(userId, groups) {
      const keepMs = Math.max(KEEP_LIST_MS, groups.length * KEEP_PER_GROUP_MS);
      const ask = async (group: string): Promise<boolean> =>
        group === MEMBERS ? isFullMember(userId) : (await usersIn(group, keepMs)).has(userId);
      return answerEach(groups, (group) => ask(group).catch(toSendError));
    },
    forget: (group) => void lists.delete(group),
  };
}
