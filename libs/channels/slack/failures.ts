import { WebAPIHTTPError, WebAPIPlatformError, WebAPIRateLimitedError, WebAPIRequestError } from '@slack/web-api';
import { codeOf, messageOf } from '../../core/errors.js';
import { explainBlocked, neverConnected } from '../../core/network/failures.js';
import { SendError, type SendFailure } from '../channel.js';

const BOT_TOKEN_FIX = 'Set SLACK_BOT_TOKEN to the Bot User OAuth Token (xoxb-…) under OAuth & Permissions.';
const INVITE = 'Invite the bot to the channel with /invite.';

/** These are retried, so that replies wait for the operator instead of being dropped. */
const BAD_TOKEN = new Set([
  'not_authed',
  'invalid_auth',
  'account_inactive',
  'token_revoked',
  'token_expired',
  'not_allowed_token_type',
]);
const NOT_NOW = new Set(['ratelimited', 'rate_limited', 'team_added_to_org', 'org_login_required']);
/** Slack may have done part of the work before it gave one of these. */
const HALF_DONE = new Set(['internal_error', 'fatal_error', 'request_timeout', 'service_unavailable']);

const REMEDIES = new Map([
  ['not_in_channel', INVITE],
  ['channel_not_found', `Check the channel's id. ${INVITE}`],
  ['is_archived', 'The channel is archived. Unarchive it, or use another.'],
  ['no_such_subteam', 'There is no such user group. Check its id, and that it is not disabled.'],
  ['plan_upgrade_required', "The workspace's plan has no user groups. List user ids, or write members."],
  ['thread_not_found', 'The thread was deleted.'],
  ['restricted_action', "Let the bot post, in the channel's posting permissions."],
  ['restricted_action_read_only_channel', 'The channel is read-only. Use another.'],
  ['restricted_action_thread_locked', 'The thread is locked.'],
  ['messages_tab_disabled', 'Turn on the Messages tab under App Home.'],
  ['file_uploads_disabled', 'A workspace admin has to allow file uploads.'],
]);

/** Slack's name for its refusal. The SDK puts a body that is not JSON in the same field, and that is no refusal. */
export const refusalOf = (error: unknown): string | undefined =>
  error instanceof WebAPIPlatformError && /^\w{1,80}$/.test(error.data.error) ? error.data.error : undefined;

export const isBadToken = (error: unknown): boolean => BAD_TOKEN.has(refusalOf(error) ?? '');

/** For `.catch`: these refusals mean that what was asked for is already so. */
export const allowing =
  (...refusals: string[]) =>
  (error: unknown): void => {
    if (!refusals.includes(refusalOf(error) ?? '')) throw error;
  };

function fromPlatform(error: WebAPIPlatformError): SendError {
  const code = refusalOf(error);
  if (!code) return new SendError({ kind: 'unknown' }, 'The answer was not from Slack. Check SLACK_API_URL.');
  const answered = (kind: SendFailure['kind'], remedy = ''): SendError =>
    new SendError({ kind }, `Slack answered ${code}. ${remedy}`.trim());
  if (BAD_TOKEN.has(code)) return answered('retry', BOT_TOKEN_FIX);
  if (NOT_NOW.has(code)) return answered('retry');
  if (HALF_DONE.has(code)) return answered('unknown');
  if (code !== 'missing_scope') return answered('permanent', REMEDIES.get(code));
  const scope = 'needed' in error.data ? `the scope ${error.data.needed}` : 'the scopes in docs/slack-manifest.yaml';
  return answered('permanent', `Add ${scope} under OAuth & Permissions, then reinstall the app.`);
}

export function toSendError(error: unknown): SendError {
  if (error instanceof SendError) return error;
  if (error instanceof WebAPIPlatformError) return fromPlatform(error);
  if (error instanceof WebAPIRateLimitedError) {
    const { retryAfter } = error;
    return new SendError({ kind: 'retry', afterMs: retryAfter * 1000 }, `Slack asked for a wait of ${retryAfter} s.`);
  }
  if (error instanceof WebAPIHTTPError) {
    const { statusCode } = error;
    // Slack's own refusals come with HTTP 200, so most others are a proxy's, which the operator can fix.
    const kind = statusCode >= 500 ? 'unknown' : [400, 413].includes(statusCode) ? 'permanent' : 'retry';
    return new SendError({ kind }, `Slack answered HTTP ${statusCode}.`);
  }
  const blocked = explainBlocked(error instanceof WebAPIRequestError ? error.original : error);
  if (blocked) return new SendError({ kind: 'retry' }, `Slack cannot be reached. ${blocked}`);
  if (error instanceof WebAPIRequestError) {
    const cause = codeOf(error.original.cause) ?? error.original.message;
    return neverConnected(error.original)
      ? new SendError({ kind: 'retry' }, `Slack cannot be reached (${cause}). Check the network and SLACK_API_URL.`)
      : new SendError({ kind: 'unknown' }, `Slack did not answer (${cause}).`);
  }
  return new SendError({ kind: 'unknown' }, messageOf(error));
}

/** For `.catch`. */
export function failSend(error: unknown): never {
  throw toSendError(error);
}

/** For `.catch` on a step that shows nothing in the chat, so that its outcome is never in doubt. */
export function failUnsent(error: unknown): never {
  const failed = toSendError(error);
  throw failed.failure.kind === 'unknown' ? new SendError({ kind: 'retry' }, failed.message) : failed;
}
