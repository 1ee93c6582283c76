import { statfs } from 'node:fs/promises';
import { hostname } from 'node:os';
import type { Health } from '../channels/channel.js';
import type { Config } from '../config/config.js';
import type { Platform } from '../core/address.js';
import type { Connection } from '../store/gateways.js';
import type { ServerStatus } from '../tools/mcp/servers.js';
import type { Sighting } from './sighting.js';

// What a process finds when it looks at its connections and its disk.

/** The messengers whose tokens this process has. */
export type OwnMessengers = Partial<Record<Platform, Health | { state: 'standby' }>>;

/** The messengers on which agate.yaml names a chat. A worker has no tokens, and knows them only from here. */
export const platformsIn = ({ bindings, review, schedules, agents }: Config): Platform[] =>
  [
    ...bindings,
    ...[review.desk, ...bindings.map((binding) => binding.review)].flatMap((desk) => desk?.chat ?? []),
    ...Object.values(schedules).map(({ chat }) => chat),
    ...Object.values(agents).flatMap(({ sendTo }) => sendTo),
  ].map(({ platform }) => platform);

/** The active gateway speaks for its messenger. A process that lacks the tokens can tell only that there is none. */
export function sampleMessengers(own: OwnMessengers, stored: Connection[], expected: Platform[]): Sighting[] {
  return stored.flatMap(({ platform, state }): Sighting[] => {
    const subject = { component: 'messenger', name: platform } as const;
    const health = own[platform];
    if (health?.state === 'up') return [subject];
    if (health?.state === 'down') return [{ ...subject, cause: 'disconnected', detail: health.problem }];
    const isAbandoned = !health && state === 'no gateway' && expected.includes(platform);
    return isAbandoned ? [{ ...subject, cause: 'no_gateway' }] : [];
  });
}

/** A server's own account of its trouble can quote its output, so that stays in the log. */
export const sampleServers = (servers: ServerStatus[]): Sighting[] =>
  servers.flatMap(({ name, state, isSignedOut }): Sighting[] => {
    const subject = { component: 'mcp', name } as const;
    if (state === 'connecting') return [];
    if (isSignedOut) return [{ ...subject, cause: 'signed_out' }];
    return [state === 'ready' ? subject : { ...subject, cause: state === 'off' ? 'not_started' : 'disconnected' }];
  });

const LOW_SHARE = 0.05;
const LOW_BYTES = 2e9;
/** With less, one upload and the log that Postgres writes for it may not fit. */
const FULL_BYTES = 64e6;

export const isNearlyFull = (freeBytes: number, totalBytes: number): boolean =>
  freeBytes < Math.min(totalBytes * LOW_SHARE, LOW_BYTES);

export interface Disk {
  state: 'ok' | 'nearly full' | 'full';
  freeBytes: number;
}

/** Gives nothing for a folder that does not exist: a process that has no data folder has no disk to watch. */
export async function readDisk(folder: string): Promise<Disk | undefined> {
  const disk = await statfs(folder).catch(() => undefined);
  if (!disk) return undefined;
  const freeBytes = disk.bavail * disk.bsize;
  if (!isNearlyFull(freeBytes, disk.blocks * disk.bsize)) return { state: 'ok', freeBytes };
  return { state: freeBytes < FULL_BYTES ? 'full' : 'nearly full', freeBytes };
}

export const describeRoom = ({ freeBytes }: Disk): string =>
  `${Math.floor(freeBytes / 1e6)} MB are free on ${hostname()}.`;

export async function sampleDisk(dataDir: string): Promise<Sighting[]> {
  const disk = await readDisk(dataDir);
  if (!disk) return [];
  const subject = { component: 'disk', name: dataDir } as const;
  return [disk.state === 'ok' ? subject : { ...subject, cause: 'nearly_full', detail: describeRoom(disk) }];
}
