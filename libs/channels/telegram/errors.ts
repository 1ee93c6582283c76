import { GrammyError, HttpError } from 'grammy';
import { codeOf, messageOf } from '../../core/errors.js';
import { explainBlocked, neverConnected } from '../../core/network/failures.js';
import { SendError, type SendFailure } from '../channel.js';

const REMEDIES: [cause: RegExp, remedy: string][] = [
  [/webhook is active/i, 'Polling needs the webhook gone: call deleteWebhook, or give Agate a bot of its own.'],
  [/other getUpdates/i, 'Another program is polling with this token. Stop it, or revoke the token in @BotFather.'],
  [/blocked by the user/i, 'The person has to unblock the bot.'],
  [/can't initiate conversation/i, 'The person has to open the bot and press Start.'],
  [/kicked|not a member/i, 'Add the bot to the group again.'],
  [/chat not found/i, "Check the chat's id, and that the bot is in that chat."],
  [/member list is inaccessible|CHAT_ADMIN_REQUIRED/i, 'Make the bot an administrator of that chat.'],
  [/rights|CHAT_WRITE_FORBIDDEN/i, "Let the bot send messages and files, in the group's permissions."],
  [/TOPIC_CLOSED/, 'Reopen the topic.'],
  [/thread not found|TOPIC_DELETED/i, 'The topic is gone. Ask again in another one.'],
];

/** A token of the wrong shape gets 404. */
const isBadToken = (error: GrammyError): boolean => error.error_code === 401 || error.error_code === 404;

const remedyFor = (error: GrammyError): string | undefined =>
  isBadToken(error)
    ? 'Set TELEGRAM_BOT_TOKEN to the token that @BotFather gives for the bot.'
    : REMEDIES.find(([cause]) => cause.test(error.description))?.[1];

/** The cause and its remedy. A network error's own message holds the URL, and so the token: only its code is used. */
export function explain(error: unknown): string {
  if (error instanceof GrammyError) {
    const refusal = `Telegram answered ${error.method} with ${error.error_code} (${error.description}).`;
    return `${refusal} ${remedyFor(error) ?? ''}`.trim();
  }
  const blocked = error instanceof HttpError && explainBlocked(error.error);
  if (blocked) return `No answer from Telegram. ${blocked}`;
  const cause = error instanceof HttpError ? (codeOf(error.error) ?? 'unreadable response') : messageOf(error);
  return `No answer from Telegram (${cause}). Check the network, and TELEGRAM_API_URL if it is set.`;
}

export const refusedWith = (error: unknown, description: RegExp): boolean =>
  error instanceof GrammyError && description.test(error.description);

/** Telegram words a refusal of markup in many ways, so any bad request with no other known cause may be one. */
export const mayBeBadMarkup = (error: unknown): boolean =>
  error instanceof GrammyError &&
  error.error_code === 400 &&
  !remedyFor(error) &&
  !movedTo(error) &&
  !refusedWith(error, /^Bad Request: message (is not modified|to edit not found)/);

export const movedTo = (error: unknown): string | undefined =>
  error instanceof GrammyError ? error.parameters.migrate_to_chat_id?.toString() : undefined;

export function retryAfterMs(error: unknown): number | undefined {
  const seconds = error instanceof GrammyError ? error.parameters.retry_after : undefined;
  return seconds === undefined ? undefined : seconds * 1000;
}

function failureOf(error: unknown): SendFailure {
  if (error instanceof HttpError && neverConnected(error.error)) return { kind: 'retry' };
  if (!(error instanceof GrammyError)) return { kind: 'unknown' };
  if (error.error_code === 429) return { kind: 'retry', afterMs: retryAfterMs(error) };
  // Replies wait in the outbox until the operator has fixed the token.
  if (isBadToken(error)) return { kind: 'retry' };
  return error.error_code < 500 ? { kind: 'permanent' } : { kind: 'unknown' };
}

export const toSendError = (error: unknown): SendError =>
  error instanceof SendError ? error : new SendError(failureOf(error), explain(error));
