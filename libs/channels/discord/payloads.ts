import { ChannelType, SnowflakeUtil } from 'discord.js';
import { z } from 'zod';
import { listOf, maybe } from '../lenient.js';
import { MAX_DEPTH } from '../visible-text.js';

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
  owner_id: z.string().nullish(),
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

const text = maybe(z.string());
const emoji = maybe(z.object({ name: text }));
const described = z.object({ description: text });

const flatComponent = z.object({
  type: maybe(z.number()),
  custom_id: text,
  content: text,
  label: text,
  description: text,
  emoji,
  url: text,
  placeholder: text,
  options: listOf(z.object({ label: text, description: text, emoji, default: maybe(z.boolean()) })),
  default_values: listOf(identified.extend({ type: z.string() })),
  items: listOf(described),
  name: text,
  file: maybe(z.object({ url: z.string() })),
});

/** Any component of a message, or a group in an overflow menu. */
export interface Component extends z.infer<typeof flatComponent> {
  components?: Component[];
  groups?: Component[];
  accessory?: Component;
}

function componentAt(depth: number): z.ZodType<Component> {
  if (depth === MAX_DEPTH) return flatComponent;
  // Few messages have components, so each level's schema is built when it is first needed.
  const inner = z.lazy(() => componentAt(depth + 1));
  return flatComponent.extend({ components: listOf(inner), groups: listOf(inner), accessory: maybe(inner) });
}
const components = listOf(componentAt(0));

const embed = z.object({
  provider: maybe(z.object({ name: text })),
  author: maybe(z.object({ name: text, url: text })),
  title: text,
  url: text,
  description: text,
  fields: listOf(z.object({ name: text, value: text })),
  components,
  image: maybe(described),
  thumbnail: maybe(described),
  video: maybe(described),
  audio: maybe(described),
  footer: maybe(z.object({ text })),
  timestamp: text,
});
export type Embed = z.infer<typeof embed>;

const pollMedia = z.object({ text, emoji });
const poll = z.object({
  question: pollMedia,
  answers: listOf(z.object({ answer_id: maybe(z.number()), poll_media: pollMedia })),
  results: maybe(z.object({ answer_counts: listOf(z.object({ id: z.number(), count: z.number() })) })),
});
export type Poll = z.infer<typeof poll>;

const attachment = identified.extend({
  filename: z.string(),
  title: text,
  description: text,
  size: z.number(),
  url: z.string(),
});

/** What a message shares with a forwarded copy of it. */
const body = z.object({
  content: z.string().default(''),
  flags: z.number().default(0),
  mentions: z.array(user.extend({ member: member.optional() })).default([]),
  attachments: z.array(attachment).default([]),
  embeds: listOf(embed),
  components,
  poll: maybe(poll),
  sticker_items: listOf(z.object({ name: z.string() })),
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
  edited_timestamp: text,
});
export type Post = z.infer<typeof post>;

export const message = post.extend({
  referenced_message: post.nullish(),
  interaction_metadata: z.object({ user }).optional(),
});
export type Message = z.infer<typeof message>;

export const deletion = identified.extend({ channel_id: z.string() });
export const bulkDeletion = z.object({ ids: z.array(z.string()), channel_id: z.string() });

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

/** A forum holds only threads, which Discord calls posts. */
export const isForum = ({ type }: ChannelInfo): boolean =>
  type === ChannelType.GuildForum || type === ChannelType.GuildMedia;

// An id begins with the time of its making, so ids sort by age and a time can stand in for an id.

export const timeOf = (id: string): Date => new Date(SnowflakeUtil.timestampFrom(id));
export const idBefore = (time: Date): string => {
  const first = (BigInt(time.getTime()) - SnowflakeUtil.epoch) << 22n;
  return String(first > 0n ? first - 1n : 0n);
};
export const compareIds = (a: string, b: string): number => Number(BigInt(a) - BigInt(b));
