import type { WebClient } from '@slack/web-api';
import type { Log } from '../../core/log.js';
import { failSend } from './failures.js';

/** The bot's scopes, as the manifest asks for them. */
export const SCOPES = [
  'app_mentions:read',
  'assistant:write',
  'channels:history',
  'channels:read',
  'chat:write',
  'commands',
  'files:read',
  'files:write',
  'groups:history',
  'im:history',
  'mpim:history',
  'reactions:write',
  'users:read',
];

/** It only shows the agent status, and an app that guests may use does without it. */
export const AGENT_SCOPE = 'assistant:write';

/** The scopes that Agate needs and was not granted. None, if Slack did not say what it granted. */
export const missingScopes = (granted: string[] = SCOPES): string[] =>
  SCOPES.filter((scope) => scope !== AGENT_SCOPE && !granted.includes(scope));

export interface Identity {
  /** The workspace that installed the app. In a shared channel, a message's own `team` may be another. */
  team: string;
  user: string;
  /** The `bot_id` of its own messages, some of which name no user. */
  botId?: string;
}

/** Asks Slack who the bot is, and warns of scopes that it lacks: without one, some events silently never come. */
export async function identify(web: WebClient, log: Log): Promise<Identity> {
  const {
    team_id: team,
    user_id: user,
    bot_id: botId,
    response_metadata: granted,
  } = await web.auth.test().catch(failSend);
  if (!team || !user)
    throw new Error('SLACK_BOT_TOKEN belongs to no workspace. Use the Bot User OAuth Token (xoxb-…).');
  const missing = missingScopes(granted?.scopes);
  if (missing.length > 0) {
    log.warn(`The Slack app lacks ${missing.join(', ')}. Add them under OAuth & Permissions, then reinstall the app.`);
  }
  return { team, user, botId };
}
