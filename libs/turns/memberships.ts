import { isUndecided } from '../config/bindings.js';
import type { Config } from '../config/config.js';
import { groupIdsOn, groupsOf } from '../config/groups.js';
import type { Asker } from '../core/address.js';
import { inBatches, repeat } from '../core/loops.js';
import { memoized } from '../core/memo.js';
import { backoffMs, pause } from '../core/time.js';
import { hasSeat } from '../review/viewer.js';
import type { Viewer } from '../store/console/access.js';
import { readMemberships, requestCheck } from '../store/memberships.js';
import type { PersonId } from '../store/personal-desk.js';
import type { Store } from '../store/store.js';
import type { Services } from './services.js';

const REFRESH_EVERY_MS = 2000;
/** After a long downtime every asker has to be checked again, by a gateway that may still be starting. */
const TURN_WAIT_MS = 120_000;
/** In the midst of its work, a wait counts against a turn's time. */
export const MID_TURN_WAIT_MS = 10_000;
const VISIT_WAIT_MS = 3000;

type Stored = Pick<Services, 'config' | 'store'>;

/** Turns that begin together share a read. */
const readerOf = memoized((store: Store) =>
  inBatches(async (configs: Config[]) => {
    const memberships = { groups: await readMemberships(store) };
    for (const config of configs) config.memberships = memberships;
  }),
);

/** Once this resolves, `config.memberships` has all that was stored before the call. Without groups it reads nothing. */
export async function refreshMemberships({ config, store }: Stored): Promise<void> {
  if (groupsOf(config).length === 0) delete config.memberships;
  else await readerOf(store)(config);
}

/** Has the gateway check a person, since no other process can ask a messenger, and waits at most `waitMs` for it. */
async function haveChecked(services: Stored, person: PersonId, waitMs: number, signal?: AbortSignal): Promise<void> {
  const { config, store } = services;
  const deadline = performance.now() + waitMs;
  const groups = groupIdsOn(config, person.platform);
  const isPending = async (): Promise<boolean> => groups.length > 0 && requestCheck(store, person, groups);
  for (let looks = 1; (await isPending()) && performance.now() < deadline; looks++) {
    await pause(backoffMs(looks, 200, 1000), signal);
    signal?.throwIfAborted();
  }
  await refreshMemberships(services);
}

/** Tries to learn the groups on which an asker's binding depends, such as one that a reload has just added. */
export async function decideBinding(
  services: Stored & { signal: AbortSignal },
  { asker }: { asker: Asker },
  waitMs: number = TURN_WAIT_MS,
): Promise<void> {
  if (!isUndecided(services.config, asker)) return;
  const person = { platform: asker.address.platform, id: asker.person.id };
  await haveChecked(services, person, waitMs, services.signal);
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
