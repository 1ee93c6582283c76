import type { z } from 'zod';
import type { Address, Platform } from '../core/address.js';
import { address, parseId } from './chat-ids.js';
import type { Binding, Desk, ReviewConfig } from './config.js';
import { durationMs, list, refuse, section, share, text } from './fields.js';
import { suggest } from './problems.js';

const people = list(text('a user id'));

const userIds = (platform: Platform, key: string, typed: string[], context: z.RefinementCtx): string[] =>
  typed.map((id, index) => parseId(platform, 'user', id, context, [key, index]));

const deskChat = address.refine(
  ({ chat }) => chat !== 'dm',
  'Cards need one place, and "dm" means every direct message. Write the id of a channel, a group or one DM.',
);

function deskOf(chat: Address, reviewers: string[], context: z.RefinementCtx): Desk {
  if (reviewers.length === 0 || reviewers.includes('*')) {
    return refuse(context, 'A review chat needs named reviewers. List the user ids of those who may decide.', [
      'reviewers',
    ]);
  }
  return { chat, reviewers: userIds(chat.platform, 'reviewers', reviewers, context) };
}

export const reviewSchema: z.ZodType<ReviewConfig> = section({
  chat: deskChat.optional(),
  reviewers: people,
  expireAfter: durationMs.prefault('24h'),
  sample: share.default(0),
}).transform(({ chat, reviewers, expireAfter, sample }, context) => ({
  desk: chat && deskOf(chat, reviewers, context),
  expireAfterMs: expireAfter,
  sample,
}));

function audienceOf(platform: Platform, users: string[], context: z.RefinementCtx): Binding['users'] {
  if (users.length === 0) return refuse(context, 'Missing. List user ids, or write "*" for everyone.', ['users']);
  if (!users.includes('*')) return userIds(platform, 'users', users, context);
  return users.length === 1 ? '*' : refuse(context, '"*" means everyone. Remove either it or the ids.', ['users']);
}

export const agentName = (agents: readonly string[]): z.ZodType<string> =>
  text("an agent's name")
    .transform((name, context) =>
      agents.includes(name) ? name : refuse(context, `No agent has this name. ${suggest(name, agents)}`),
    )
    .default('default');

export const bindingSchema = (agents: readonly string[]): z.ZodType<Binding> =>
  section({
    chat: address.refine(({ thread }) => !thread, 'A binding covers a whole chat. Remove the part from the slash.'),
    users: people,
    agent: agentName(agents),
    review: section({ chat: deskChat, reviewers: people })
      .transform(({ chat, reviewers }, context) => deskOf(chat, reviewers, context))
      .optional(),
  }).transform(({ chat, users, ...rest }, context) => ({
    ...chat,
    users: audienceOf(chat.platform, users, context),
    ...rest,
  }));
