import { GatewayDispatchEvents as Event, Routes } from 'discord.js';
import { z } from 'zod';
import type { Api } from './api.js';
import * as payloads from './payloads.js';
import { type ChannelInfo, isDm, isThread, type Message, type Role } from './payloads.js';
import { remember } from './recent.js';

const MAX_CHANNELS = 10_000;

/** The channels, threads and roles that the bot has been told of. No members and no messages are kept. */
export interface Directory {
  /** Learns from a gateway event. */
  observe(event: Event, data: unknown): void;
  noteChannel(channel: ChannelInfo): void;
  /** Records a known channel's latest message. What kind of channel it is can never be told from a message. */
  noteMessage(message: Message): void;
  /** For a new session, which describes every guild again. */
  clear(): void;
  hasGuild(id: string): boolean;
  role(id: string): Role | undefined;
  guildOfRole(id: string): string | undefined;
  known(channelId: string): ChannelInfo | undefined;
  /** Whether it is known as a guild's channel, as opposed to a thread or a DM. */
  isTopLevel(channelId: string): boolean;
  /** Asks Discord about a channel that is not known. */
  fetch(channelId: string): Promise<ChannelInfo>;
  threadsOf(channelIds: ReadonlySet<string>): ChannelInfo[];
}

const roleEvent = z.object({ role: payloads.role, guild_id: z.string().optional() });
const threadList = z.object({ threads: z.array(payloads.channel) });

export function createDirectory(api: Api): Directory {
  const guilds = new Set<string>();
  const roles = new Map<string, Role & { guildId?: string }>();
  const channels = new Map<string, ChannelInfo>();

  const noteChannel = (channel: ChannelInfo): void => remember(channels, channel.id, channel, MAX_CHANNELS);

  function observe(event: Event, data: unknown): void {
    switch (event) {
      case Event.GuildCreate: {
        const guild = payloads.guild.parse(data);
        guilds.add(guild.id);
        for (const channel of [...guild.threads, ...guild.channels]) noteChannel(channel);
        for (const role of guild.roles) roles.set(role.id, { ...role, guildId: guild.id });
        break;
      }
      case Event.GuildRoleCreate:
      case Event.GuildRoleUpdate: {
        const { role, guild_id: guildId } = roleEvent.parse(data);
        roles.set(role.id, { ...role, guildId });
        break;
      }
      case Event.ChannelCreate:
      case Event.ChannelUpdate:
      case Event.ThreadCreate:
      case Event.ThreadUpdate:
        noteChannel(payloads.channel.parse(data));
        break;
      case Event.ThreadListSync:
        for (const thread of threadList.parse(data).threads) noteChannel(thread);
        break;
    }
  }

  return {
    observe,
    noteChannel,
    noteMessage({ id, channel_id }) {
      const channel = channels.get(channel_id);
      if (channel) noteChannel({ ...channel, last_message_id: id });
    },
    clear() {
      for (const cache of [guilds, roles, channels]) cache.clear();
    },
    hasGuild: (id) => guilds.has(id),
    role: (id) => roles.get(id),
    guildOfRole: (id) => roles.get(id)?.guildId,
    known: (id) => channels.get(id),
    isTopLevel(id) {
      const channel = channels.get(id);
      return channel !== undefined && !isDm(channel) && !isThread(channel);
    },
    async fetch(id) {
      const known = channels.get(id);
      if (known) return known;
      const channel = await api.get(Routes.channel(id), payloads.channel);
      noteChannel(channel);
      return channel;
    },
    threadsOf: (ids) => [...channels.values()].filter((thread) => isThread(thread) && ids.has(thread.parent_id ?? '')),
  };
}
