import { z } from 'zod';
import { listOf, maybe } from '../lenient.js';
import { Blocks } from './blocks.js';

// The parts of Slack's payloads that Agate reads.

const text = maybe(z.string());
const textOrNumber = maybe(z.union([z.string(), z.number().transform(String)]));
const flag = maybe(z.boolean());
const withText = z.object({ text });

export const File = z.object({
  id: z.string(),
  name: text,
  title: text,
  alt_txt: text,
  size: maybe(z.number()),
  filetype: text,
  subtype: text,
  url_private: text,
  // What the chat shows of a snippet, an email or a clip.
  preview: text,
  preview_plain_text: text,
  subject: text,
  from: listOf(z.object({ original: text })),
  transcription: maybe(z.object({ preview: maybe(z.object({ content: text })) })),
});
export type File = z.infer<typeof File>;

const ListRecord = z.object({ fields: listOf(withText) });

const SingleAttachment = z.object({
  is_share: flag,
  is_msg_unfurl: flag,
  is_app_unfurl: flag,
  from_url: text,
  original_url: text,
  pretext: text,
  service_name: text,
  author_name: text,
  author_subname: text,
  author_link: text,
  title: text,
  title_link: text,
  text,
  fields: listOf(z.object({ title: text, value: textOrNumber })),
  actions: listOf(z.object({ text, url: text, options: listOf(withText) })),
  footer: text,
  ts: textOrNumber,
  fallback: text,
  preview: maybe(z.object({ title: maybe(withText), subtitle: maybe(withText) })),
  list: maybe(z.object({ title: text })),
  list_record: maybe(z.object({ record: ListRecord })),
  list_records: listOf(ListRecord),
  files: listOf(File),
  blocks: Blocks.optional(),
  /** The blocks of a shared message. */
  message_blocks: listOf(z.object({ message: z.object({ blocks: Blocks.optional() }) })),
});

/** A shared message brings its own attachments, and Slack shows none below those. */
const MessageAttachment = SingleAttachment.extend({ attachments: listOf(SingleAttachment) });
export type MessageAttachment = z.infer<typeof MessageAttachment>;

export const Message = z.object({
  ts: z.string(),
  thread_ts: text,
  reply_count: z.number().optional(),
  latest_reply: text,
  subtype: text,
  user: text,
  bot_id: text,
  app_id: text,
  bot_profile: z.object({ name: text, app_id: text }).nullish(),
  username: text,
  text,
  edited: maybe(z.object({ ts: text })),
  /** The huddle that the message stands for. */
  room: maybe(z.object({ name: text })),
  files: listOf(File),
  attachments: listOf(MessageAttachment),
  blocks: Blocks.optional(),
  metadata: z.object({ event_payload: z.record(z.string(), z.unknown()).optional() }).nullish(),
});
export type Message = z.infer<typeof Message>;

export const Page = z.object({
  /** One message of an unforeseen shape must not hide its neighbours. */
  messages: z.array(Message.optional().catch(undefined)),
  response_metadata: z.object({ next_cursor: text }).optional(),
});

export const Event = z.discriminatedUnion('type', [
  Message.extend({
    type: z.literal(['message', 'app_mention']),
    channel: z.string(),
    // With the subtypes `message_changed` and `message_deleted`.
    message: maybe(Message),
    previous_message: maybe(z.object({ text, thread_ts: text })),
    deleted_ts: text,
  }),
  z.object({
    type: z.literal('agent_session_stopped'),
    channel: z.string(),
    user: z.string(),
    thread_ts: z.string(),
    event_ts: z.string(),
  }),
]);
export type Event = z.infer<typeof Event>;

const GroupChange = z.object({
  type: z.literal('subteam_members_changed'),
  subteam_id: z.string(),
  added_users: z.array(z.string()).default([]),
  removed_users: z.array(z.string()).default([]),
});
export type GroupChange = z.infer<typeof GroupChange>;

export const Command = z.object({
  channel_id: z.string(),
  user_id: z.string(),
  text: z.string(),
  trigger_id: z.string(),
  response_url: z.string(),
});
export type Command = z.infer<typeof Command>;

const user = z.object({ id: z.string() });

export const Interaction = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('block_actions'),
    user,
    trigger_id: z.string(),
    container: z.object({ channel_id: z.string(), message_ts: z.string(), thread_ts: text }),
    actions: z.tuple([z.object({ value: z.string() })]),
  }),
  z.object({
    type: z.literal('view_submission'),
    user,
    view: z.object({
      private_metadata: z.string(),
      state: z.object({ values: z.object({ form: z.object({ input: z.object({ value: text }) }) }) }),
    }),
  }),
]);
export type Interaction = z.infer<typeof Interaction>;

export const Payload = z.discriminatedUnion('type', [
  z.object({ type: z.literal('events_api'), body: z.object({ event: z.union([Event, GroupChange]) }) }),
  z.object({ type: z.literal('slash_commands'), body: Command }),
  z.object({ type: z.literal('interactive'), body: Interaction }),
]);
