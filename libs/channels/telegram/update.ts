import { z } from 'zod';
import type { Address, Person } from '../../core/address.js';

// The parts of an update that Agate reads.

const user = z.object({
  id: z.number(),
  is_bot: z.boolean(),
  first_name: z.string(),
  last_name: z.string().optional(),
});

const entity = z.object({
  type: z.string(),
  offset: z.number(),
  length: z.number(),
  url: z.string().optional(),
  user: user.optional(),
});

const file = z.object({ file_id: z.string(), file_name: z.string().optional(), file_size: z.number().optional() });
const titled = z.object({ title: z.string().optional() });
const labelled = z.object({ text: z.string() });

const origin = z.object({
  sender_user: user.optional(),
  sender_user_name: z.string().optional(),
  sender_chat: titled.optional(),
  chat: titled.optional(),
});

const optionalFields = z
  .object({
    from: user,
    sender_chat: titled,
    message_thread_id: z.number(),
    is_topic_message: z.boolean(),
    forward_origin: origin,
    external_reply: z.object({ origin }),
    quote: labelled,
    media_group_id: z.string(),

    text: z.string(),
    entities: z.array(entity),
    caption: z.string(),
    caption_entities: z.array(entity),
    rich_message: z.object({ blocks: z.json() }),

    photo: z.array(file.extend({ width: z.number(), height: z.number() })),
    document: file,
    voice: file,
    audio: file,
    video: file,
    video_note: file,

    sticker: z.object({ emoji: z.string().optional() }),
    location: z.object({ latitude: z.number(), longitude: z.number() }),
    venue: z.object({ title: z.string(), address: z.string() }),
    contact: z.object({ first_name: z.string(), last_name: z.string().optional(), phone_number: z.string() }),
    poll: z.object({ question: z.string(), options: z.array(labelled) }),
    checklist: z.object({ title: z.string(), tasks: z.array(labelled) }),
    dice: z.object({ emoji: z.string(), value: z.number() }),
    story: z.object({}),

    forum_topic_created: z.object({}),
    migrate_to_chat_id: z.number(),
    migrate_from_chat_id: z.number(),
  })
  .partial();

const post = optionalFields.extend({
  message_id: z.number(),
  date: z.number(),
  chat: z.object({ id: z.number(), type: z.string() }),
});

const message = post.extend({ reply_to_message: post.optional() });
const callbackQuery = z.object({ id: z.string(), from: user, message: post.optional(), data: z.string().optional() });

export const updateSchema = z.object({ message: message.optional(), callback_query: callbackQuery.optional() });

export type User = z.infer<typeof user>;
export type Entity = z.infer<typeof entity>;
export type MessageOrigin = z.infer<typeof origin>;
/** A message, less the one that it replies to. */
export type Post = z.infer<typeof post>;
export type Message = z.infer<typeof message>;
export type CallbackQuery = z.infer<typeof callbackQuery>;
export type Update = z.infer<typeof updateSchema>;

export interface Bot {
  id: number;
  username: string;
}

export const nameOf = ({ first_name, last_name }: Pick<User, 'first_name' | 'last_name'>): string =>
  last_name ? `${first_name} ${last_name}` : first_name;

export const personOf = (from: User): Person => ({ id: String(from.id), name: nameOf(from) });

/** A chain of replies has a `message_thread_id` too, but is no topic, and a send to it as one would be refused. */
export function addressOf({ chat, is_topic_message, message_thread_id }: Post): Address {
  const address: Address = { platform: 'telegram', chat: String(chat.id) };
  return is_topic_message && message_thread_id ? { ...address, thread: String(message_thread_id) } : address;
}

export const topicOf = ({ thread }: Address): { message_thread_id?: number } =>
  thread === undefined ? {} : { message_thread_id: Number(thread) };
