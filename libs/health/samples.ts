import type { Health } from '../channels/channel.js';
import type { Config } from '../config/config.js';
import type { Platform } from '../core/address.js';
import type { Connection } from '../store/gateways.js';
import type { ServerStatus } from '../tools/mcp/servers.js';
import { describeRoom, readDisk } from './disk.js';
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

export async function sampleDisk(dataDir: string): Promise<Sighting[]> {
  const disk = await readDisk(dataDir);
  if (!disk) return [];
  const subject = { component: 'disk', name: dataDir } as const;
  return [disk.state === 'ok' ? subject : { ...subject, cause: 'nearly_full', detail: describeRoom(disk) }];
}
