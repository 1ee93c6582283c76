import type { ReplyParameters } from 'grammy/types';
import { z } from 'zod';
import type { Address, Person } from '../../core/address.js';
import type { OtherBot } from '../channel.js';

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
  unix_time: z.number().optional(),
  user: user.optional(),
});

const entities = z.array(entity).optional();
const file = z.object({ file_id: z.string(), file_name: z.string().optional(), file_size: z.number().optional() });
const photo = z.array(file.extend({ width: z.number(), height: z.number() }));
const titled = z.object({ title: z.string().optional() });
const linked = z.object({ url: z.string().optional() });
const location = z.object({ latitude: z.number(), longitude: z.number() });

const origin = z.object({
  sender_user: user.optional(),
  sender_user_name: z.string().optional(),
  sender_chat: titled.optional(),
  chat: titled.optional(),
  author_signature: z.string().optional(),
});

/** What a message, a block of a rich message or a part of a poll may have attached. */
export const mediaSchema = z
  .object({
    photo,
    live_photo: z.object({ photo: photo.optional() }),
    document: file,
    animation: file,
    voice: file,
    voice_note: file,
    audio: file.extend({ title: z.string().optional(), performer: z.string().optional() }),
    video: file,
    video_note: file,
    sticker: z.object({ emoji: z.string().optional() }),
    location,
    venue: z.object({ title: z.string(), address: z.string(), location: location.optional() }),
    link: linked,
  })
  .partial();

const pollOption = z.object({
  persistent_id: z.string().optional(),
  text: z.string(),
  text_entities: entities,
  voter_count: z.number().optional(),
  media: mediaSchema.optional(),
});

const poll = z.object({
  question: z.string(),
  question_entities: entities,
  description: z.string().optional(),
  description_entities: entities,
  media: mediaSchema.optional(),
  options: z.array(pollOption),
  is_closed: z.boolean().optional(),
  correct_option_ids: z.array(z.number()).optional(),
  explanation: z.string().optional(),
  explanation_entities: entities,
  explanation_media: mediaSchema.optional(),
});

const task = z.object({
  id: z.number().optional(),
  text: z.string(),
  text_entities: entities,
  completion_date: z.number().optional(),
  completed_by_user: user.optional(),
  completed_by_chat: titled.optional(),
});

const giveaway = z.object({
  winner_count: z.number(),
  winners_selection_date: z.number(),
  prize_description: z.string().optional(),
  prize_star_count: z.number().optional(),
  premium_subscription_month_count: z.number().optional(),
  chats: z.array(titled).optional(),
  winners: z.array(user).optional(),
});

export const buttonSchema = z.object({
  url: z.string().optional(),
  web_app: linked.optional(),
  login_url: linked.optional(),
  copy_text: z.object({ text: z.string() }).optional(),
});

/** All that a message shows. */
const content = mediaSchema
  .extend({
    text: z.string(),
    entities,
    caption: z.string(),
    caption_entities: entities,
    rich_message: z.object({ blocks: z.json() }),
    link_preview_options: linked.extend({ is_disabled: z.boolean().optional() }),
    reply_markup: z.object({ inline_keyboard: z.array(z.array(buttonSchema.extend({ text: z.string() }))) }),

    paid_media: z.object({ star_count: z.number(), paid_media: z.array(mediaSchema) }),
    contact: z.object({
      first_name: z.string(),
      last_name: z.string().optional(),
      phone_number: z.string(),
      vcard: z.string().optional(),
    }),
    poll,
    checklist: z.object({ title: z.string(), title_entities: entities, tasks: z.array(task) }),
    dice: z.object({ emoji: z.string(), value: z.number() }),
    story: z.object({ chat: titled.optional() }),
    game: z.object({
      title: z.string(),
      description: z.string(),
      text: z.string().optional(),
      text_entities: entities,
    }),
    invoice: z.object({ title: z.string(), description: z.string(), currency: z.string(), total_amount: z.number() }),
    giveaway,
    giveaway_winners: giveaway,
  })
  .partial();

const gift = z.object({ text: z.string().optional(), entities });

/** The service messages that hold words which somebody wrote, and those that announce a move. */
const service = z
  .object({
    pinned_message: content,
    new_chat_title: z.string(),
    checklist_tasks_added: z.object({ tasks: z.array(task) }),
    poll_option_added: z.object({ option_text: z.string() }),
    poll_option_deleted: z.object({ option_text: z.string() }),
    gift,
    unique_gift: gift,
    forum_topic_created: z.object({ name: z.string().optional(), is_name_implicit: z.boolean().optional() }),
    forum_topic_edited: z.object({ name: z.string().optional() }),
    migrate_to_chat_id: z.number(),
    migrate_from_chat_id: z.number(),
  })
  .partial();

const context = z
  .object({
    from: user,
    sender_chat: titled.extend({ id: z.number().optional() }),
    author_signature: z.string(),
    message_thread_id: z.number(),
    is_topic_message: z.boolean(),
    media_group_id: z.string(),
    forward_origin: origin,
    external_reply: content.extend({ origin }),
    quote: z.object({ text: z.string(), entities }),
    reply_to_story: z.object({ chat: titled }),
    reply_to_checklist_task_id: z.number(),
    reply_to_poll_option_id: z.string(),
  })
  .partial();

const post = z.object({
  message_id: z.number(),
  date: z.number(),
  chat: z.object({ id: z.number(), type: z.string(), is_forum: z.boolean().optional() }),
  ...context.shape,
  ...content.shape,
  ...service.shape,
});

const message = post.extend({ reply_to_message: post.optional() });
const callbackQuery = z.object({ id: z.string(), from: user, message: post.optional(), data: z.string().optional() });

/** Only an administrator of the chat is sent these. */
const memberChange = z.object({ chat: z.object({ id: z.number() }), new_chat_member: z.object({ user }) });

export const updateSchema = z
  .object({
    message,
    edited_message: message,
    channel_post: message,
    callback_query: callbackQuery,
    chat_member: memberChange,
  })
  .partial();

/** Telegram sends only the kinds of update that a poll asks for. */
export const UPDATE_KINDS = updateSchema.keyof().options;

export type User = z.infer<typeof user>;
export type Entity = z.infer<typeof entity>;
export type MessageOrigin = z.infer<typeof origin>;
export type Media = z.infer<typeof mediaSchema>;
export type Poll = z.infer<typeof poll>;
export type Task = z.infer<typeof task>;
export type Giveaway = z.infer<typeof giveaway>;
export type ButtonTarget = z.infer<typeof buttonSchema>;
export type Content = z.infer<typeof content>;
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

export const authorOf = (origin: MessageOrigin): string => {
  const { sender_user, sender_user_name, sender_chat, chat, author_signature } = origin;
  const name = (sender_chat ?? chat)?.title ?? (sender_user ? nameOf(sender_user) : sender_user_name) ?? 'someone';
  return author_signature ? `${name} (${author_signature})` : name;
};

/** Nobody, for a bot, a linked channel or an anonymous administrator. */
export const senderOf = ({ from, sender_chat }: Post): User | undefined =>
  from?.is_bot || sender_chat ? undefined : from;

/** The bot or the channel that posted it. An anonymous administrator, who posts as the group itself, is neither. */
export function botBehind({ from, sender_chat: sender, chat }: Post, bot: Bot): OtherBot | undefined {
  if (from?.id === bot.id) return undefined;
  if (!sender) return from?.is_bot ? { ids: [String(from.id)], name: nameOf(from) } : undefined;
  const isChannel = sender.id !== undefined && (sender.id !== chat.id || chat.type === 'channel');
  return isChannel ? { ids: [String(sender.id)], name: sender.title ?? 'a channel' } : undefined;
}

/** In a topic, a message that replies to nothing is delivered as a reply to the topic's creation. */
export const repliedTo = ({ reply_to_message: parent }: Message): Post | undefined =>
  parent?.forum_topic_created ? undefined : parent;

export const personOf = (from: User): Person => ({ id: String(from.id), name: nameOf(from) });

/** A chain of replies has a `message_thread_id` too, but is no topic, and a send to it as one would be refused. */
export function addressOf({ chat, is_topic_message, message_thread_id }: Post): Address {
  const address: Address = { platform: 'telegram', chat: String(chat.id) };
  return is_topic_message && message_thread_id ? { ...address, thread: String(message_thread_id) } : address;
}

export const isGroup = ({ chat }: Address): boolean => chat.startsWith('-');

export const topicOf = ({ thread }: Address): { message_thread_id?: number } =>
  thread === undefined ? {} : { message_thread_id: Number(thread) };

/** Makes a send a reply. It still arrives if that message has been deleted. */
export const replyingTo = (messageId?: string): { reply_parameters?: ReplyParameters } =>
  messageId === undefined
    ? {}
    : { reply_parameters: { message_id: Number(messageId), allow_sending_without_reply: true } };
