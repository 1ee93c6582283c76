import { RESTJSONErrorCodes as Code, DiscordAPIError, RateLimitError } from 'discord.js';
import { messageOf } from '../../core/errors.js';
import { explainBlocked, neverConnected } from '../../core/network/failures.js';
import { SendError } from '../channel.js';

export const BAD_TOKEN =
  'Discord refused the token. Reset it under Bot in the Developer Portal, and set DISCORD_BOT_TOKEN to the new one.';

const PERMISSIONS =
  'Give the bot these permissions there: View Channel, Send Messages, Send Messages in Threads, ' +
  'Create Public Threads, Read Message History and Attach Files.';
const CLOSED_DMS = 'The person has blocked the bot, or must allow direct messages from a server that it is in.';
const AUTOMOD = "The server's AutoMod blocked the message. Exempt the bot's role from that rule.";

const REMEDIES: Partial<Record<number | string, string>> = {
  [Code.MissingAccess]: PERMISSIONS,
  [Code.MissingPermissions]: PERMISSIONS,
  [Code.UnknownChannel]: 'The channel or thread was deleted, or its id in agate.yaml is wrong.',
  [Code.UnknownMessage]: 'The message, or the thread that began with it, was deleted.',
  [Code.ThreadLocked]: 'Unlock the thread, or give the bot the Manage Threads permission.',
  [Code.TagRequiredToCreateAForumPostInThisChannel]: "Turn off Require Tags in the forum's settings.",
  [Code.CannotSendMessagesToThisUser]: CLOSED_DMS,
  [Code.CannotSendMessagesToThisUserDueToHavingNoMutualGuilds]: CLOSED_DMS,
  [Code.RequestEntityTooLarge]: "The file is over this server's upload limit.",
  [Code.MessageWasBlockedByAutomaticModeration]: AUTOMOD,
};

/** `repeatable` says that it does not matter whether the request arrived, so its outcome is never `unknown`. */
export function classify(error: unknown, repeatable: boolean): SendError {
  if (error instanceof RateLimitError) {
    const afterMs = Math.ceil(error.retryAfter);
    return new SendError({ kind: 'retry', afterMs }, `Discord asks for a wait of ${afterMs} ms.`);
  }
  if (error instanceof DiscordAPIError) {
    // Replies are kept until the operator has replaced the token.
    if (error.status === 401 && error.code !== Code.InvalidWebhookToken)
      return new SendError({ kind: 'retry' }, BAD_TOKEN);
    const problem = `Discord refused the request: ${error.message} (${error.code}). ${REMEDIES[error.code] ?? ''}`;
    return Object.assign(new SendError({ kind: 'permanent' }, problem.trim()), { cause: error.code });
  }
  const harmless = repeatable || neverConnected(error);
  const cause = explainBlocked(error) ?? messageOf(error);
  return new SendError({ kind: harmless ? 'retry' : 'unknown' }, `No answer from Discord: ${cause}`);
}

export const isPermanent = (error: unknown): boolean =>
  error instanceof SendError && error.failure.kind === 'permanent';

export const hasCode = (error: unknown, ...codes: Code[]): boolean =>
  error instanceof SendError && codes.some((code) => code === error.cause);

/** A `catch` handler for one expected refusal. */
export const ignoring =
  (code: Code) =>
  (error: unknown): undefined => {
    if (!hasCode(error, code)) throw error;
  };
