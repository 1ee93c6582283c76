import { ChannelType, SnowflakeUtil } from 'discord.js';
import { z } from 'zod';

// The fields of Discord's objects that Agate reads.

export const identified = z.object({ id: z.string() });

const user = identified.extend({
  username: z.string(),
  global_name: z.string().nullish(),
  bot: z.boolean().optional(),
});
export type User = z.infer<typeof user>;

const member = z.object({ nick: z.string().nullish() });

export const channel = identified.extend({
  type: z.number(),
  name: z.string().nullish(),
  parent_id: z.string().nullish(),
  last_message_id: z.string().nullish(),
});
export type ChannelInfo = z.infer<typeof channel>;

export const role = identified.extend({
  name: z.string(),
  tags: z.object({ bot_id: z.string().optional() }).optional(),
});
export type Role = z.infer<typeof role>;

export const guild = identified.extend({
  channels: z.array(channel).default([]),
  threads: z.array(channel).default([]),
  roles: z.array(role).default([]),
});

const embed = z.object({
  title: z.string().optional(),
  description: z.string().optional(),
  fields: z.array(z.object({ name: z.string(), value: z.string() }).catch({ name: '', value: '' })).catch([]),
});
export type Embed = z.infer<typeof embed>;

/** What a message shares with a forwarded copy of it. */
const body = z.object({
  content: z.string().default(''),
  flags: z.number().default(0),
  mentions: z.array(user.extend({ member: member.optional() })).default([]),
  attachments: z.array(identified.extend({ filename: z.string(), size: z.number(), url: z.string() })).default([]),
  embeds: z.array(embed.catch({ fields: [] })).default([]),
  sticker_items: z.array(z.object({ name: z.string() })).default([]),
});
export type Body = z.infer<typeof body>;

const field = z.object({ custom_id: z.string().optional(), value: z.string().optional() });

const post = body.extend({
  id: z.string(),
  type: z.number(),
  channel_id: z.string(),
  author: user,
  member: member.optional(),
  webhook_id: z.string().optional(),
  message_snapshots: z.array(z.object({ message: body })).default([]),
  components: z.array(z.object({ components: z.array(field).default([]) })).default([]),
});
export type Post = z.infer<typeof post>;

export const message = post.extend({
  referenced_message: post.nullish(),
  interaction_metadata: z.object({ user }).optional(),
});
export type Message = z.infer<typeof message>;

export const interaction = identified.extend({
  type: z.number(),
  token: z.string(),
  application_id: z.string(),
  channel,
  user: user.optional(),
  member: member.extend({ user }).optional(),
  data: z.object({
    name: z.string().optional(),
    options: z.array(z.object({ value: z.unknown().optional() })).default([]),
    resolved: z.object({ users: z.record(z.string(), user).default({}) }).optional(),
    custom_id: z.string().optional(),
    components: z.array(z.object({ component: field.optional() })).default([]),
  }),
});
export type Interaction = z.infer<typeof interaction>;

export const ready = z.object({ application: identified, guilds: z.array(identified) });

export const gatewayInfo = z.object({
  url: z.string(),
  shards: z.number(),
  session_start_limit: z.object({
    total: z.number(),
    remaining: z.number(),
    reset_after: z.number(),
    max_concurrency: z.number(),
  }),
});
export type GatewayInfo = z.infer<typeof gatewayInfo>;

/** Only a channel's type says so. A missing `guild_id` does not: history and ephemeral replies have none either. */
export const isDm = ({ type }: { type: number }): boolean => type === ChannelType.DM;

const THREAD_TYPES = [ChannelType.AnnouncementThread, ChannelType.PublicThread, ChannelType.PrivateThread];
export const isThread = ({ type }: ChannelInfo): boolean => THREAD_TYPES.includes(type);

// An id begins with the time of its making, so ids sort by age and a time can stand in for an id.

export const timeOf = (id: string): Date => new Date(SnowflakeUtil.timestampFrom(id));
export const idBefore = (time: Date): string => {
  const first = (BigInt(time.getTime()) - SnowflakeUtil.epoch) << 22n;
  return String(first > 0n ? first - 1n : 0n);
};
export const compareIds = (a: string, b: string): number => Number(BigInt(a) - BigInt(b));
