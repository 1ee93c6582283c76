import { groupIdsOn, groupsOf } from '../config/groups.js';
import { repeat } from '../core/loops.js';
import { hasSeat } from '../review/viewer.js';
import type { Viewer } from '../store/console/access.js';
import { readMemberships, requestCheck } from '../store/memberships.js';
import type { Services } from '../turns/services.js';

const REFRESH_EVERY_MS = 2000;

/** Once this resolves, `config.memberships` has all that was stored before the call. Without groups it reads nothing. */
export async function refreshMemberships({ config, store }: Pick<Services, 'config' | 'store'>): Promise<void> {
  if (groupsOf(config).length === 0) return void delete config.memberships;
  const readAt = performance.now();
  const groups = await readMemberships(store);
  // Reads can finish out of order.
  if (readAt >= (config.memberships?.readAt ?? 0)) config.memberships = { readAt, groups };
}

/** `hasSeat` for a visit to the console. It cannot ask a messenger, so it has the gateway check the viewer next. */
export async function isSeated(services: Pick<Services, 'config' | 'store'>, viewer: Viewer): Promise<boolean> {
  const { config, store } = services;
  if (groupIdsOn(config, viewer.via).length > 0) await requestCheck(store, { platform: viewer.via, id: viewer.id });
  await refreshMemberships(services);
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
