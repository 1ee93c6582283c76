import type { z } from 'zod';
import type { Address } from '../core/address.js';
import type { Catalog } from './catalog.js';
import { addressSchema, parseId } from './chat-ids.js';
import type { Binding, Desk, ReviewConfig } from './config.js';
import { durationMs, flag, list, oneOf, refuse, section, share, text } from './fields.js';
import { meansMembers, parsePerson, people } from './people-schema.js';
import { suggest } from './problems.js';

/** Checks the ids under `key` against the format of the messenger that `chat` is on. */
function idsUnder(
  { messengers }: Catalog,
  chat: Address,
  key: 'users' | 'except' | 'reviewers' | 'bots',
  typed: string[],
  context: z.RefinementCtx,
): string[] {
  const messenger = messengers.find(({ platform }) => platform === chat.platform);
  if (!messenger) return typed;
  return typed.map((id, index) =>
    key === 'bots'
      ? parseId(messenger, 'bot', id, context, [key, index])
      : parsePerson(messenger, id, context, [key, index]),
  );
}

const deskChat = ({ messengers }: Catalog): z.ZodType<Address> =>
  addressSchema(messengers).refine(
    ({ chat }) => chat !== 'dm',
    'Cards need one place, and "dm" means every direct message. Write the id of a channel, a group or one DM.',
  );

function deskOf(catalog: Catalog, chat: Address, reviewers: string[], context: z.RefinementCtx): Desk {
  if (reviewers.length === 0 || reviewers.includes('*') || reviewers.some(meansMembers)) {
    return refuse(context, 'A review chat needs named reviewers. List the user ids of those who may decide.', [
      'reviewers',
    ]);
  }
  return { chat, reviewers: idsUnder(catalog, chat, 'reviewers', reviewers, context) };
}

export const reviewSchema = (catalog: Catalog): z.ZodType<ReviewConfig> =>
  section({
    chat: deskChat(catalog)
      .optional()
      .describe('Where cards are posted: `PLATFORM:CHAT_ID` or `PLATFORM:CHAT_ID/THREAD_ID`. It needs no binding.'),
    reviewers: people.describe('The user ids and groups of those who may decide. Required with `chat`.'),
    selfApprove: flag
      .default(true)
      .describe("With `false`, only a second person can allow an asker's call or release their answer."),
    expireAfter: durationMs.prefault('24h').describe('When a held answer is rejected for want of a decision.'),
    sample: share.default(0).describe('The share of delivered answers that also go to reviewers to be labelled.'),
  }).transform(({ chat, reviewers, selfApprove, expireAfter, sample }, context) => ({
    desk: chat && deskOf(catalog, chat, reviewers, context),
    selfApprove,
    expireAfterMs: expireAfter,
    sample,
  }));

function audienceOf(catalog: Catalog, chat: Address, users: string[], context: z.RefinementCtx): Binding['users'] {
  if (users.length === 0) return refuse(context, 'Missing. List user ids, or write "*" for everyone.', ['users']);
  if (!users.includes('*')) return idsUnder(catalog, chat, 'users', users, context);
  return users.length === 1 ? '*' : refuse(context, '"*" means everyone. Remove either it or the ids.', ['users']);
}

function barredOf(catalog: Catalog, chat: Address, except: string[], context: z.RefinementCtx): string[] {
  if (!except.includes('*')) return idsUnder(catalog, chat, 'except', except, context);
  return refuse(context, '"*" would bar everyone. List user ids or groups, or remove the binding.', ['except']);
}

function botsOf(catalog: Catalog, chat: Address, bots: string[], context: z.RefinementCtx): string[] {
  if (!bots.includes('*')) return idsUnder(catalog, chat, 'bots', bots, context);
  return refuse(context, '"*" cannot stand for bots. List the id of each one whose posts should start turns.', [
    'bots',
  ]);
}

export const agentName = (agents: readonly string[]): z.ZodType<string> =>
  text("an agent's name")
    .transform((name, context) =>
      agents.includes(name) ? name : refuse(context, `No agent has this name. ${suggest(name, agents)}`),
    )
    .default('default');

export const bindingSchema = (agents: readonly string[], catalog: Catalog): z.ZodType<Binding> =>
  section({
    chat: addressSchema(catalog.messengers)
      .refine(({ thread }) => !thread, 'A binding covers a whole chat. Remove the part from the slash.')
      .describe(
        '`PLATFORM:CHAT_ID`, or `PLATFORM:dm` for direct messages. The platform is `slack`, `discord` or `telegram`.',
      ),
    users: people.describe(
      'User ids, `"group:ID"`, `members` (on Slack), or `"*"` for everyone. Required unless there are `bots`.',
    ),
    except: people.describe('User ids and groups that this binding does not cover.'),
    bots: list(text("a bot's id")).describe('The ids of other bots whose posts start turns.'),
    agent: agentName(agents).describe('The agent that answers.'),
    review: section({
      chat: deskChat(catalog).describe('Overrides `review.chat`.'),
      reviewers: people.describe('Overrides `review.reviewers`. Required with `chat`.'),
      selfApprove: flag.optional().describe('Overrides `review.selfApprove`.'),
    })
      .transform(({ chat, reviewers, ...rest }, context) => ({ ...deskOf(catalog, chat, reviewers, context), ...rest }))
      .optional(),
    respond: oneOf(['mention', 'auto', 'all']).default('mention').describe('When the bot speaks.'),
    delivery: oneOf(['auto', 'approve', 'shadow']).default('auto').describe('Who sees an answer first.'),
    onFail: oneOf(['hold', 'decline'])
      .default('hold')
      .describe('`hold` keeps an answer that fails its check for a reviewer. `decline` drops it, and tells the asker.'),
    feedback: flag.default(false).describe('Puts 👍 and 👎 under each answer.'),
  }).transform(({ chat, users, except, bots, ...rest }, context) => ({
    ...chat,
    // A binding may be for bots alone, to give them an agent or a desk of their own.
    users: users.length === 0 && bots.length > 0 ? [] : audienceOf(catalog, chat, users, context),
    ...(except.length > 0 && { except: barredOf(catalog, chat, except, context) }),
    bots: botsOf(catalog, chat, bots, context),
    ...rest,
  }));
