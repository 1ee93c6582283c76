import { PermissionFlagsBits as Bit } from 'discord.js';

/** By the names that Discord's settings show. */
export const PERMISSIONS = {
  'View Channel': Bit.ViewChannel,
  'Send Messages': Bit.SendMessages,
  'Send Messages in Threads': Bit.SendMessagesInThreads,
  'Create Public Threads': Bit.CreatePublicThreads,
  'Read Message History': Bit.ReadMessageHistory,
  'Attach Files': Bit.AttachFiles,
};

const union = (sets: bigint[]): bigint => sets.reduce((all, each) => all | each, 0n);

export const NEEDED = union(Object.values(PERMISSIONS));

export interface Standing {
  /** Also the id of the role @everyone. */
  guildId: string;
  userId: string;
  memberOf: string[];
  roles: { id: string; permissions: bigint }[];
  overwrites: { id: string; allow: bigint; deny: bigint }[];
}

/** What a member may do in a channel: the roles' grants, overwritten for @everyone, then for roles, then for them. */
export function permissionsOf({ guildId, userId, memberOf, roles, overwrites }: Standing): bigint {
  const held = roles.filter(({ id }) => id === guildId || memberOf.includes(id));
  const granted = union(held.map(({ permissions }) => permissions));
  if (granted & Bit.Administrator) return NEEDED;
  return [[guildId], memberOf, [userId]].reduce((bits, ids) => {
    const layer = overwrites.filter(({ id }) => ids.includes(id));
    return (bits & ~union(layer.map(({ deny }) => deny))) | union(layer.map(({ allow }) => allow));
  }, granted);
}
