import { z } from 'zod';
import { Blocks } from './blocks.js';

// The parts of Slack's payloads that Agate reads.

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? undefined)
  .optional();

export const File = z.object({
  id: z.string(),
  name: text,
  size: z.number().optional(),
  subtype: text,
  url_private: text,
});

const MessageAttachment = z.object({
  is_share: z.boolean().optional(),
  is_msg_unfurl: z.boolean().optional(),
  is_app_unfurl: z.boolean().optional(),
  author_name: text,
  text,
  fallback: text,
  files: z.array(File).catch([]).optional(),
  blocks: Blocks.optional(),
  /** The blocks of a shared message. */
  message_blocks: z
    .array(z.object({ message: z.object({ blocks: Blocks }) }))
    .catch([])
    .optional(),
});
export type MessageAttachment = z.infer<typeof MessageAttachment>;

export const Message = z.object({
  ts: z.string(),
  thread_ts: text,
  reply_count: z.number().optional(),
  latest_reply: text,
  subtype: text,
  user: text,
  bot_id: text,
  bot_profile: z.object({ name: text }).nullish(),
  username: text,
  text,
  files: z.array(File).optional(),
  attachments: z.array(MessageAttachment.catch({})).optional(),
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
  Message.extend({ type: z.literal(['message', 'app_mention']), channel: z.string(), edited: z.unknown().optional() }),
  z.object({
    type: z.literal('agent_session_stopped'),
    channel: z.string(),
    user: z.string(),
    thread_ts: z.string(),
    event_ts: z.string(),
  }),
]);
export type Event = z.infer<typeof Event>;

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
  z.object({ type: z.literal('events_api'), body: z.object({ event: Event }) }),
  z.object({ type: z.literal('slash_commands'), body: Command }),
  z.object({ type: z.literal('interactive'), body: Interaction }),
]);
