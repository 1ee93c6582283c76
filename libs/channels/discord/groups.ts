import { RESTJSONErrorCodes as Code, Routes } from 'discord.js';
import { z } from 'zod';
import { type Channel, SendError } from '../channel.js';
import { answerEach } from '../groups.js';
import type { Api } from './api.js';
import type { Directory } from './directory.js';
import { classify, hasCode } from './failure.js';
import { identified } from './payloads.js';

// A group is a role. Asking for one member's roles needs no privileged intent, unlike listing a role's members.

const KEEP_ROLES_MS = 30_000;
export const UNKNOWN_ROLE =
  "None of the bot's servers has this role. Check its id, and that the bot is in that server.";

const Roles = z.array(z.object({ id: z.string(), name: z.string().default('') }));
const Member = z.object({ roles: z.array(z.string()) });

type RoleList = Map<string, { guildId: string; name: string }>;

/** The roles of all the bot's servers, by id. */
export async function listRoles(api: Api): Promise<RoleList> {
  const roles: RoleList = new Map();
  for (const { id: guildId } of await api.get(Routes.userGuilds(), z.array(identified))) {
    for (const { id, name } of await api.get(Routes.guildRoles(guildId), Roles)) roles.set(id, { guildId, name });
  }
  return roles;
}

export function createIsMember(api: Api, directory: Directory): Channel['isMember'] {
  let listed: { roles: Promise<RoleList>; expiresAt: number } | undefined;

  /** The directory is empty while a session begins, and Discord is then asked. */
  async function guildOf(role: string): Promise<string> {
    const known = directory.guildOfRole(role);
    if (known) return known;
    if (!listed || listed.expiresAt < performance.now())
      listed = { roles: listRoles(api), expiresAt: performance.now() + KEEP_ROLES_MS };
    const found = (await listed.roles).get(role);
    if (!found) throw new SendError({ kind: 'permanent' }, UNKNOWN_ROLE);
    return found.guildId;
  }

  /** Everyone in a server has the role `@everyone`, whose id is the server's, and which Discord does not list. */
  async function rolesIn(guildId: string, userId: string): Promise<string[]> {
    try {
      return [guildId, ...(await api.get(Routes.guildMember(guildId, userId), Member)).roles];
    } catch (error) {
      if (hasCode(error, Code.UnknownMember, Code.UnknownUser)) return [];
      throw error;
    }
  }

  return (userId, groups) => {
    const byGuild = new Map<string, Promise<string[]>>();
    async function has(role: string): Promise<boolean> {
      const guildId = await guildOf(role);
      const roles = byGuild.get(guildId) ?? rolesIn(guildId, userId);
      byGuild.set(guildId, roles);
      return (await roles).includes(role);
    }
    return answerEach(groups, (role) =>
      has(role).catch((error: unknown) => (error instanceof SendError ? error : classify(error, true))),
    );
  };
}
