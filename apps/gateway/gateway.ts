import type { Channel, Health } from '../../libs/channels/channel.js';
import type { Platform } from '../../libs/core/address.js';
import { holdLease, type LeaseTerms } from '../../libs/core/lease.js';
import { repeat } from '../../libs/core/loops.js';
import type { Sighting } from '../../libs/health/sighting.js';
import type { Runtime } from '../../libs/sessions/runtime.js';
import { claimGateway, movedChats, renewGateway } from '../../libs/store/gateways.js';
import type { ActiveGateway } from './active.js';
import { deliverOutbox } from './delivery.js';
import { wakeFairly } from './fairness.js';
import { checkGroups, type GroupChecker } from './groups.js';
import { listenerFor } from './listener.js';
import { prepareMessages } from './prepare.js';
import { showProgress } from './progress.js';

export type MessengerHealth = Health | { state: 'standby' };

export interface Gateway {
  health(): Partial<Record<Platform, MessengerHealth>>;
  /** Whether the groups of the messengers that it serves can be read. */
  groups(): Sighting[];
  stop(): Promise<void>;
}

const LEASE: LeaseTerms = { ttlMs: 6000, renewEveryMs: 1500 };
const STANDBY_EVERY_MS = 500;

/** Serves each bot whose lease this process can get, and stands by for the others. */
export function startGateway(runtime: Runtime, channels: readonly Channel[]): Gateway {
  const stopping = new AbortController();
  const active = new Map<Channel, GroupChecker>();

  async function serve(channel: Channel): Promise<void> {
    const { store } = runtime;
    const { platform } = channel;
    const log = runtime.log.child({ platform });
    const askedAt = performance.now();
    const lease = await claimGateway(store, platform, LEASE.ttlMs);
    if (!lease) return;

    const isHearing = (): boolean => channel.health().state === 'up';
    const moved = await movedChats(store, platform);
    const held = holdLease(LEASE, askedAt, () => renewGateway(store, lease, LEASE.ttlMs, isHearing()));
    const signal = AbortSignal.any([held.signal, stopping.signal]);
    const wakeFor = wakeFairly(runtime.queue);
    const gateway: ActiveGateway = { ...runtime, log, channel, lease, signal, assertLive: held.assertLive, wakeFor };
    log.info('This gateway is now the active one');
    const groups = checkGroups(gateway);
    active.set(channel, groups);

    const preparer = prepareMessages(gateway);
    const progress = showProgress(gateway);
    const listener = listenerFor(gateway, moved, groups, { toFetch: preparer.poke, busy: progress.expect });
    await Promise.allSettled([
      channel.run(listener, signal),
      deliverOutbox(gateway),
      preparer.done,
      progress.done,
      groups.done,
    ]);

    active.delete(channel);
    held.stop();
    if (held.signal.aborted) log.warn('This gateway lost its lease, and stands by');
    await renewGateway(store, lease, 0, false);
  }

  const standbys = channels.map((channel) =>
    repeat(
      {
        name: `take the lease for ${channel.platform}`,
        everyMs: STANDBY_EVERY_MS,
        log: runtime.log,
        signal: stopping.signal,
      },
      () => serve(channel),
    ),
  );

  return {
    health: () =>
      Object.fromEntries(
        channels.map((each) => [each.platform, active.has(each) ? each.health() : { state: 'standby' }]),
      ),
    groups: () => [...active.values()].flatMap((each) => each.sightings()),
    async stop() {
      stopping.abort();
      await Promise.all(standbys.map(({ done }) => done));
    },
  };
}
