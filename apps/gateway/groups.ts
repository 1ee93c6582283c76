import { SendError } from '../../libs/channels/channel.js';
import { groupIdsOn, groupKey } from '../../libs/config/groups.js';
import { inOrder, repeat } from '../../libs/core/loops.js';
import { pause, TimeoutError, withDeadline } from '../../libs/core/time.js';
import type { Sighting } from '../../libs/health/sighting.js';
import { markChanged, nextToCheck, notePerson, storeMemberships } from '../../libs/store/memberships.js';
import { refreshMemberships } from '../../libs/turns/memberships.js';
import type { ActiveGateway } from './active.js';

/** One person at a time. That stays under Slack's 100 calls of `users.info` a minute, the lowest of the limits. */
const RECHECK_EVERY_MS = 750;
/** A burst of newcomers can meet a rate limit, and a short one is waited out. */
const LONGEST_RATE_LIMIT_MS = 3000;
const ATTEMPTS = 3;
/** A channel gives up sooner by itself. */
const ASK_TIMEOUT_MS = 120_000;

/** Asks one messenger who is in the groups that the config names, and stores the answers for every process. */
export interface GroupChecker {
  /** Brings a person's groups up to date. After `waitMs`, the caller goes on with what is known. */
  check(userId: string, waitMs: number): Promise<void>;
  /** The messenger says that these people have joined or left a group. */
  changed(group: string, userIds: string[]): Promise<void>;
  /** Whether each group could be read, the last time that it was tried. */
  sightings(): Sighting[];
  done: Promise<void>;
}

const waitOf = (answer: boolean | SendError): number =>
  answer instanceof SendError && answer.failure.kind === 'retry' ? (answer.failure.afterMs ?? 0) : 0;

export function checkGroups(gateway: ActiveGateway): GroupChecker {
  const { config, store, channel, log, signal } = gateway;
  const { platform } = channel;
  const perPerson = inOrder();
  const problems = new Map<string, string | undefined>();

  async function ask(userId: string, groups: string[]): Promise<Map<string, boolean | SendError>> {
    for (let attempt = 1; ; attempt++) {
      const answers = await withDeadline({ timeoutMs: ASK_TIMEOUT_MS, signal }, () => channel.isMember(userId, groups));
      const waitMs = Math.max(...[...answers.values()].map(waitOf));
      if (waitMs === 0 || waitMs > LONGEST_RATE_LIMIT_MS || attempt === ATTEMPTS) return answers;
      await pause(waitMs, signal);
    }
  }

  async function update(userId: string, groups: string[]): Promise<void> {
    const known = new Map<string, boolean>();
    for (const [group, answer] of await ask(userId, groups)) {
      const problem = answer instanceof SendError ? answer.message : undefined;
      if (problem && !problems.get(group)) log.error({ group }, `The members of a group cannot be read. ${problem}`);
      problems.set(group, problem);
      if (typeof answer === 'boolean') known.set(group, answer);
    }
    gateway.assertLive();
    await storeMemberships(store, { platform, id: userId }, groups, known);
  }

  const rechecker = repeat(
    { name: 'check the members of groups', everyMs: RECHECK_EVERY_MS, log, signal },
    async () => {
      const groups = groupIdsOn(config, platform);
      if (groups.length === 0 || channel.health().state === 'connecting') return;
      const userId = await nextToCheck(store, platform, groups);
      if (userId !== undefined) await perPerson(userId, () => update(userId, groups));
    },
  );

  return {
    async check(userId, waitMs) {
      const groups = groupIdsOn(config, platform);
      if (groups.length === 0) return;
      const checking = perPerson(userId, async () => {
        if (await notePerson(store, { platform, id: userId }, groups)) await update(userId, groups);
      });
      await withDeadline({ timeoutMs: waitMs }, () => checking).catch((error: unknown) => {
        if (!(error instanceof TimeoutError)) throw error;
      });
      await refreshMemberships(gateway);
    },
    async changed(group, userIds) {
      if (!groupIdsOn(config, platform).includes(group)) return;
      // In order, so that an answer that was already on its way does not count as the new one.
      await Promise.all(userIds.map((id) => perPerson(id, () => markChanged(store, { platform, id }))));
      rechecker.poke();
    },
    sightings: () =>
      groupIdsOn(config, platform).flatMap((id): Sighting[] => {
        if (!problems.has(id)) return [];
        const subject = { component: 'group', name: groupKey({ platform, id }) } as const;
        const detail = problems.get(id);
        return [detail === undefined ? subject : { ...subject, cause: 'unreadable', detail }];
      }),
    done: rechecker.done,
  };
}
