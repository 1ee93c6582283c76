// Who wrote a message. A `bot_id` alone does not tell: Slack also puts one on what a person posts through an app.

import type { OtherBot } from '../channel.js';
import type { Identity } from './identity.js';
import type { Names } from './names.js';
import type { Message } from './wire.js';

const SPOKEN_SUBTYPES = [undefined, 'file_share', 'thread_broadcast', 'me_message', 'bot_message'];
/** Slack's own users. It does not call them bots, and most of their messages have no `bot_id`. */
const SYSTEM_USERS = ['USLACKBOT', 'USLACK'];

/** Whether a person or another bot wrote it, as opposed to this bot or Slack itself. */
export function isFromOthers({ subtype, user, bot_id: botId }: Message, bot: Identity): boolean {
  if (!SPOKEN_SUBTYPES.includes(subtype) || user === bot.user) return false;
  return botId ? botId !== bot.botId : user !== undefined && !SYSTEM_USERS.includes(user);
}

/** The id of the person who wrote a message, if a person did. */
export async function personBehind({ subtype, user, bot_id }: Message, names: Names): Promise<string | undefined> {
  if (!user || subtype === 'bot_message' || SYSTEM_USERS.includes(user)) return undefined;
  return !bot_id || (await names.isPerson(user)) ? user : undefined;
}

/** An incoming webhook or a workflow has no user, and may give each message a name of its own. */
export function botBehind({ bot_id, app_id, bot_profile, user, username }: Message): OtherBot {
  const ids = [bot_id, app_id ?? bot_profile?.app_id, user].flatMap((id) => id ?? []);
  return { ids, name: username ?? bot_profile?.name ?? 'a bot' };
}
