import { ApplicationFlags, Routes } from 'discord.js';
import { z } from 'zod';
import type { Address } from '../../core/address.js';
import { messageOf } from '../../core/errors.js';
import { type Finding, failed, ok, warning } from '../../core/finding.js';
import { checkPassage } from '../../core/network/probe.js';
import { type ChatUse, type Probe, subjectOf, subjectOfGroup } from '../probe.js';
import type { DiscordConfig } from './api.js';
import { type Api, createApi } from './api.js';
import { listRoles, UNKNOWN_ROLE } from './groups.js';
import { checkIdentifyAllowance } from './identify.js';
import { gatewayInfo, isDm } from './payloads.js';
import { NEEDED, PERMISSIONS, permissionsOf } from './permissions.js';

const TOKEN = 'Discord token';
const INTENT = 'Discord intents';
/** Discord reviews the intent from 10,000 users. A smaller bot has the limited flag, which grants the same. */
const MESSAGE_CONTENT = ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited;

const bits = z.coerce.bigint();
const Application = z.object({
  id: z.string(),
  name: z.string(),
  flags: z.number().default(0),
  interactions_endpoint_url: z.string().nullish(),
});
const Chat = z.object({
  type: z.number(),
  name: z.string().nullish(),
  guild_id: z.string().optional(),
  parent_id: z.string().nullish(),
  thread_metadata: z.object({}).optional(),
  permission_overwrites: z.array(z.object({ id: z.string(), allow: bits, deny: bits })).default([]),
});
const Roles = z.array(z.object({ id: z.string(), permissions: bits }));
const Member = z.object({ roles: z.array(z.string()) });

function explain(error: unknown): string {
  const message = messageOf(error);
  const hasRemedy = message.includes('. ');
  return hasRemedy ? message : `${message.replace(/\.$/, '')}. Check the network and DISCORD_API_URL, and try again.`;
}

async function checkToken(api: Api): Promise<Finding[]> {
  const application = await api.get(Routes.currentApplication(), Application);
  const gateway = await api.get(Routes.gatewayBot(), gatewayInfo);
  checkIdentifyAllowance(gateway);
  const elsewhere =
    'Commands and button presses go to another program. Clear the Interactions Endpoint URL in the Developer Portal.';
  return [
    application.interactions_endpoint_url ? failed(TOKEN, elsewhere) : ok(TOKEN, application.name),
    application.flags & MESSAGE_CONTENT
      ? ok(INTENT, 'Message Content is on')
      : failed(INTENT, 'Message Content is off. Turn it on in the Developer Portal: Bot, Privileged Gateway Intents.'),
    ...(await checkPassage('Discord gateway', gateway.url)),
  ];
}

/** Those without which nothing works there, as opposed to some things. */
function vitalFor({ thread }: Address, use: ChatUse): string[] {
  if (use === 'bound' || use === 'webhook') return ['View Channel', 'Send Messages', 'Send Messages in Threads'];
  return ['View Channel', thread ? 'Send Messages in Threads' : 'Send Messages'];
}

async function checkChat(api: Api, address: Address, use: ChatUse): Promise<Finding> {
  const subject = subjectOf(address, use);
  const chat = await api.get(Routes.channel(address.chat), Chat);
  const { guild_id: guildId, permission_overwrites: overwrites } = chat;
  if (isDm(chat)) return ok(subject, 'a direct message');
  if (!guildId) return failed(subject, "This is neither a server's channel nor a direct message. Check the id.");
  if (chat.thread_metadata) {
    const meant = use === 'bound' ? chat.parent_id : `${chat.parent_id}/${address.chat}`;
    return failed(subject, `This is a thread, not a channel. Write discord:${meant}.`);
  }
  if (address.thread) await api.get(Routes.channel(address.thread), Chat);

  const userId = await api.botId();
  const roles = await api.get(Routes.guildRoles(guildId), Roles);
  const { roles: memberOf } = await api.get(Routes.guildMember(guildId, userId), Member);
  const held = permissionsOf({ guildId, userId, memberOf, roles, overwrites });
  const vital = vitalFor(address, use);
  const missing = Object.entries(PERMISSIONS)
    .flatMap(([name, bit]) => (held & bit ? [] : name))
    .filter((name) => use === 'bound' || use === 'webhook' || vital.includes(name) || !name.includes('Threads'));
  if (missing.length === 0) return ok(subject, `the bot can post in #${chat.name}`);
  const report = missing.some((name) => vital.includes(name)) ? failed : warning;
  return report(subject, `The bot lacks ${missing.join(', ')}. Allow that under Edit Channel, Permissions.`);
}

export function discordProbe(config: DiscordConfig, timeoutMs: number): Probe {
  const api = createApi(config, timeoutMs);
  let roles: ReturnType<typeof listRoles> | undefined;
  return {
    tokens: { DISCORD_BOT_TOKEN: () => checkToken(api).catch((error: unknown) => [failed(TOKEN, explain(error))]) },
    async group(id) {
      const subject = subjectOfGroup('discord', id);
      roles ??= listRoles(api);
      try {
        const role = (await roles).get(id);
        return role ? ok(subject, `the role ${role.name}`) : failed(subject, UNKNOWN_ROLE);
      } catch (error) {
        return failed(subject, explain(error));
      }
    },
    chat: (address, use) =>
      checkChat(api, address, use).catch((error: unknown) => failed(subjectOf(address, use), explain(error))),
  };
}

/** The page that adds the bot to a server, with the scopes and permissions that Agate needs. */
export async function inviteLink(config: DiscordConfig, timeoutMs: number): Promise<string> {
  const { id } = await createApi(config, timeoutMs).get(Routes.currentApplication(), Application);
  const query = new URLSearchParams({ client_id: id, scope: 'bot applications.commands', permissions: `${NEEDED}` });
  return `https://discord.com/oauth2/authorize?${query}`;
}
