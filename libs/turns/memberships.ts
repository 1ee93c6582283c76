import { isUndecided } from '../config/bindings.js';
import { groupIdsOn, groupsOf } from '../config/groups.js';
import type { Asker } from '../core/address.js';
import { repeat } from '../core/loops.js';
import { pause } from '../core/time.js';
import { hasSeat } from '../review/viewer.js';
import type { Viewer } from '../store/console/access.js';
import { readMemberships, requestCheck } from '../store/memberships.js';
import type { PersonId } from '../store/personal-desk.js';
import type { Services } from './services.js';

const REFRESH_EVERY_MS = 2000;
const LOOK_EVERY_MS = 200;
const TURN_WAIT_MS = 10_000;
const VISIT_WAIT_MS = 3000;

type Stored = Pick<Services, 'config' | 'store'>;

/** Once this resolves, `config.memberships` has all that was stored before the call. Without groups it reads nothing. */
export async function refreshMemberships({ config, store }: Stored): Promise<void> {
  if (groupsOf(config).length === 0) return void delete config.memberships;
  const readAt = performance.now();
  const groups = await readMemberships(store);
  // Reads can finish out of order.
  if (readAt >= (config.memberships?.readAt ?? 0)) config.memberships = { readAt, groups };
}

/** Has the gateway check a person, since no other process can ask a messenger, and waits at most `waitMs` for it. */
async function haveChecked(services: Stored, person: PersonId, waitMs: number, signal?: AbortSignal): Promise<void> {
  const { config, store } = services;
  const deadline = performance.now() + waitMs;
  const groups = groupIdsOn(config, person.platform);
  while (groups.length > 0 && (await requestCheck(store, person, groups)) && performance.now() < deadline) {
    await pause(LOOK_EVERY_MS, signal);
    signal?.throwIfAborted();
  }
  await refreshMemberships(services);
}

/** Tries to learn the groups on which an asker's binding depends, such as one that a reload has just added. */
export async function decideBinding(
  services: Stored & { signal: AbortSignal },
  { asker }: { asker: Asker },
): Promise<void> {
  if (!isUndecided(services.config, asker)) return;
  const person = { platform: asker.address.platform, id: asker.person.id };
  await haveChecked(services, person, TURN_WAIT_MS, services.signal);
}

/** `hasSeat` for a visit to the console. Only someone whose seat rests on a group waits for the gateway. */
export async function isSeated(services: Stored, viewer: Viewer): Promise<boolean> {
  const { config } = services;
  const isListedById = hasSeat({ ...config, memberships: undefined }, viewer);
  await haveChecked(services, { platform: viewer.via, id: viewer.id }, isListedById ? 0 : VISIT_WAIT_MS);
  return hasSeat(config, viewer);
}

/** Keeps `config.memberships` up to date for what takes long, such as a turn at work. */
export const followMemberships = (
  services: Pick<Services, 'config' | 'store' | 'log'>,
  signal: AbortSignal,
): Promise<void> =>
  repeat({ name: 'read the members of groups', everyMs: REFRESH_EVERY_MS, log: services.log, signal }, () =>
    refreshMemberships(services),
  ).done;
