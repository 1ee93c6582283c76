import { resolve } from 'node:path';
import { z } from 'zod';
import { MESSENGERS, messengerOf } from '../../../libs/channels/messengers.js';
import { addressSchema } from '../../../libs/config/chat-ids.js';
import type { Desk } from '../../../libs/config/config.js';
import { meansMembers, parsePerson } from '../../../libs/config/people-schema.js';
import type { Address, Platform } from '../../../libs/core/address.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { isFailure, ok } from '../../../libs/core/finding.js';
import { findCluster } from '../../../libs/store/cluster/cluster.js';
import type { InitFlags, Wizard } from './context.js';
import type { Choice, Dialogue } from './dialogue.js';
import { type Sighting, whileListening } from './listen.js';
import type { Messenger } from './messenger.js';

/** Who may talk to the bot and where, and who reviews. */
export interface Audience {
  /** They are heard in direct messages, and in `chats`. */
  users: string[];
  chats: Address[];
  /** Everyone in `chats` is heard there, guests apart. */
  everyone: boolean;
  desk?: Desk;
}

/** Takes `--user 1 2` and `--user 1,2` alike. */
function wordsOf(typed: string | string[] = []): string[] {
  const words = [typed].flat().flatMap((each) => each.split(','));
  return [...new Set(words.map((word) => word.trim()).filter(Boolean))];
}

function parseFlag<T>(flag: string, typed: string | string[] | undefined, schema: z.ZodType<T>): T[] {
  return wordsOf(typed).map((word) => {
    const { data, error } = schema.safeParse(word);
    if (error) throw new OperatorError(`${flag} ${word}: ${error.issues[0]?.message}`);
    return data;
  });
}

const hasFlags = ({ user, chat, everyone, reviewChat, reviewer }: InitFlags): boolean =>
  Boolean(user ?? chat ?? everyone ?? reviewChat ?? reviewer);

function requireComplete({ user, chat, everyone, reviewChat, reviewer }: InitFlags): void {
  const has = (typed?: string | string[]): boolean => wordsOf(typed).length > 0;
  if (!has(user)) throw new OperatorError('Pass --user, with the id of each person who may talk to the bot.');
  if (wordsOf(reviewChat).length > 1) throw new OperatorError('--review-chat takes one chat. Remove the others.');
  if (has(reviewer) && !has(reviewChat)) throw new OperatorError('Reviewers need a chat. Pass --review-chat too.');
  if (everyone && !has(chat)) throw new OperatorError('--everyone covers chats only. Pass --chat too.');
}

function fromFlags(platform: Platform, flags: InitFlags): Audience {
  const user = z
    .string()
    .refine((typed) => !meansMembers(typed), 'To let all members talk to the bot, pass --everyone.')
    .transform((typed, context) => parsePerson(messengerOf(platform), typed, context));
  const chat = z
    .preprocess((typed) => (String(typed).includes(':') ? typed : `${platform}:${typed}`), addressSchema(MESSENGERS))
    .refine((each) => each.platform === platform && each.chat !== 'dm', `Write the id of one chat on ${platform}.`);
  const wholeChat = chat.refine(({ thread }) => !thread, 'The bot answers in a whole chat. Remove the thread.');

  const users = parseFlag('--user', flags.user, user);
  const reviewers = parseFlag('--reviewer', flags.reviewer, user);
  const chats = parseFlag('--chat', flags.chat, wholeChat);
  const [desk] = parseFlag('--review-chat', flags.reviewChat, chat);
  requireComplete(flags);
  const everyone = flags.everyone === true;
  return { users, chats, everyone, desk: desk && { chat: desk, reviewers: reviewers.length > 0 ? reviewers : users } };
}

/** Refuses flags before anyone has typed a key in vain. The form of an id depends on the messenger. */
export function checkAudienceFlags({ flags, dialogue }: Wizard): void {
  if (!dialogue.canAsk || !(flags.offline || hasFlags(flags))) return;
  if (flags.messenger) fromFlags(flags.messenger, flags);
  else requireComplete(flags);
}

async function interview(dialogue: Dialogue, find: (purpose: string) => Promise<Sighting>): Promise<Audience> {
  const { person, chat, dm } = await find('Now show the bot who you are, from the chat where it should answer.');
  const audiences = [
    { value: 'me', label: 'Only I' },
    {
      value: 'everyone',
      label: messengerOf(chat.platform).hasGuests
        ? 'Everyone in it but guests and other organisations'
        : 'Everyone in it',
    },
  ];
  const everyone = !dm && (await dialogue.choose('Who may talk to it in that chat?', audiences, '')) === 'everyone';

  const same: Choice<string> = { value: 'same', label: 'To that same chat' };
  const other: Choice<string> = { value: 'other', label: 'To another chat, which only reviewers can read' };
  const none: Choice<string> = { value: 'none', label: 'To no chat: I will use `agate review`' };
  // A card shows the answer that is being held, so it should not go where others ask.
  const places = dm ? [same, other, none] : [other, same, none];
  const place = await dialogue.choose('Where should answers that fail their check go for review?', places, '');
  const desk = place === 'other' ? await find('Now show it the review chat.') : { person, chat };

  return {
    users: [person.id],
    chats: dm ? [] : [{ platform: chat.platform, chat: chat.chat }],
    everyone,
    desk: place === 'none' ? undefined : { chat: desk.chat, reviewers: [...new Set([person.id, desk.person.id])] },
  };
}

async function byMessages(messenger: Messenger, wizard: Wizard, wording: (code: string) => string): Promise<Audience> {
  const { cwd, variables, dialogue } = wizard;
  if (await findCluster({ dataDir: resolve(cwd, variables.get('AGATE_DATA_DIR') ?? '.agate') })) {
    throw new OperatorError('Agate is running here, and would lose messages to the wizard. Stop it, or pass --user.');
  }
  return whileListening(messenger, dialogue, (awaitCode) =>
    interview(dialogue, async (purpose) => {
      const sighting = await awaitCode((code) => dialogue.say(`${purpose}\n${wording(code)}`));
      const { person, chat, dm } = sighting;
      dialogue.report(ok('Found', `${person.name} (${person.id}), in ${dm ? 'a direct message' : chat.chat}`));
      return sighting;
    }),
  );
}

/** What is wrong in a chat is put right in the messenger, so it does not keep the files from being written. */
async function checkChats(
  { definition, settings }: Messenger,
  { chats, desk }: Audience,
  { dialogue }: Wizard,
): Promise<void> {
  const probe = await definition.probe(settings);
  const bound = chats.map((chat) => probe.chat(chat, 'bound'));
  const findings = await Promise.all(desk ? [...bound, probe.chat(desk.chat, 'review')] : bound);
  for (const finding of findings) dialogue.report(finding);
  if (findings.some(isFailure)) dialogue.say('Once you have put that right, `agate doctor` checks it again.');
}

export async function setUpAudience(messenger: Messenger, wizard: Wizard): Promise<Audience> {
  const { flags, dialogue } = wizard;
  const { platform, guide } = messenger.definition;
  if (flags.offline) return fromFlags(platform, flags);
  const wording = await guide.invite(messenger.settings, dialogue);
  const audience =
    hasFlags(flags) || !dialogue.canAsk ? fromFlags(platform, flags) : await byMessages(messenger, wizard, wording);
  await checkChats(messenger, audience, wizard);
  return audience;
}
