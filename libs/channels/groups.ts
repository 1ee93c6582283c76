import type { SendError } from './channel.js';

/** What someone is told whose access depends on a group that cannot be read. */
export const CANNOT_CHECK =
  "I can't check your access just now, so I have done nothing with that. Try again in a minute. If it goes on, tell the operator.";

/** Asks about all the groups at once, for `Channel.isMember`. */
export const answerEach = async (
  groups: readonly string[],
  ask: (group: string) => Promise<boolean | SendError>,
): Promise<Map<string, boolean | SendError>> =>
  new Map(await Promise.all(groups.map(async (group) => [group, await ask(group)] as const)));
