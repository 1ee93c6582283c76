import { WebClient } from '@slack/web-api';
import { MEMBERS } from '../../config/groups.js';
import { type Finding, failed, ok, warning } from '../../core/finding.js';
import { silentLog } from '../../core/log.js';
import { checkPassage } from '../../core/network/probe.js';
import { type Probe, subjectOf, subjectOfGroup } from '../probe.js';
import type { SlackConfig } from './api.js';
import { oneAttempt } from './api.js';
import { allowing, isBadToken, refusalOf, toSendError } from './failures.js';
import { missingScopes } from './identity.js';

const BOT = 'Slack bot token';
const APP = 'Slack app token';

function explain(error: unknown): string {
  const { message } = toSendError(error);
  const hasRemedy = message.includes('. ');
  return hasRemedy ? message : `${message} Try again in a minute, and check SLACK_API_URL if it is set.`;
}

async function checkBotToken(web: WebClient): Promise<Finding[]> {
  const { user, team, bot_id: bot, response_metadata: granted } = await web.auth.test();
  if (!bot) return [failed(BOT, "This is a person's token. Set SLACK_BOT_TOKEN to the Bot User OAuth Token (xoxb-…).")];
  const missing = missingScopes(granted?.scopes);
  if (missing.length === 0) return [ok(BOT, `@${user} in ${team}`)];
  return [failed(BOT, `It lacks ${missing.join(', ')}. Add them under OAuth & Permissions, then reinstall the app.`)];
}

/** Slack only hands out an address. Events would be shared with this process only if it connected there. */
async function checkAppToken(web: WebClient): Promise<Finding[]> {
  try {
    const { url } = await web.apps.connections.open();
    return [ok(APP, 'it may open a socket'), ...(url ? await checkPassage('Slack socket', url) : [])];
  } catch (error) {
    if (!isBadToken(error) && refusalOf(error) !== 'missing_scope') return [failed(APP, explain(error))];
    const fix = 'Set SLACK_APP_TOKEN to a token (xapp-…) with the scope connections:write, from Basic Information.';
    return [failed(APP, `Slack answered ${refusalOf(error)}. ${fix}`)];
  }
}

async function checkChat(web: WebClient, subject: string, chat: string): Promise<Finding> {
  // Only a member may read history. The manifest's scopes give the details of public channels alone.
  await web.conversations.history({ channel: chat, limit: 1 });
  const details = await web.conversations.info({ channel: chat }).catch(allowing('missing_scope'));
  const { name, is_archived: isArchived } = details?.channel ?? {};
  if (isArchived) return failed(subject, 'The channel is archived. Unarchive it, or use another.');
  return ok(subject, `the bot is in ${name ? `#${name}` : 'it'}`);
}

async function checkGroup(web: WebClient, subject: string, usergroup: string): Promise<Finding> {
  // It needs only users:read, which is checked with the token.
  if (usergroup === MEMBERS) return ok(subject, 'guests and people of other organisations are left out');
  const { users = [] } = await web.usergroups.users.list({ usergroup });
  return users.length > 0
    ? ok(subject, `members: ${users.length}`)
    : warning(subject, 'It is empty. Add people to it.');
}

export function slackProbe(config: SlackConfig, timeoutMs: number): Probe {
  const clientFor = (token: string): WebClient => new WebClient(token, oneAttempt(config.apiUrl, timeoutMs, silentLog));
  const web = clientFor(config.botToken);
  return {
    tokens: {
      SLACK_APP_TOKEN: () => checkAppToken(clientFor(config.appToken)),
      SLACK_BOT_TOKEN: () => checkBotToken(web).catch((error: unknown) => [failed(BOT, explain(error))]),
    },
    group(id) {
      const subject = subjectOfGroup('slack', id);
      return checkGroup(web, subject, id).catch((error: unknown) => failed(subject, explain(error)));
    },
    chat(address, use) {
      const subject = subjectOf(address, use);
      return checkChat(web, subject, address.chat).catch((error: unknown) => failed(subject, explain(error)));
    },
  };
}
