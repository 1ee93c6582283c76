// Who and what is in the workspace, and what the app, as installed from the project's manifest, may do there.
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { fail } from './protocol.js';

export const MANIFEST = parse(readFileSync(new URL('../../../docs/slack-manifest.yaml', import.meta.url), 'utf8'));

export const TEAM = { id: 'T0000000001', domain: 'example' };
export const BOT = { id: 'U0000000BOT', botId: 'B0000000BOT', appId: 'A0000000BOT', name: 'agatebot' };
export const OTHER_BOT = { id: 'U00000OTHER', botId: 'B00000OTHER', appId: 'A00000OTHER', name: 'otherbot' };
export const WEBHOOK = { botId: 'B000WEBHOOK', appId: 'A000WEBHOOK', name: 'Alertmanager' };
export const USERS = { U0000000001: 'alice', U0000000002: 'bob', U0000000003: 'carol' };
export const CHANNELS = { C0000000001: 'general', C0000000002: 'random' };
export const GROUP = 'S0000000001';
export const [DEFAULT_USER] = Object.keys(USERS);
export const [DEFAULT_CHANNEL] = Object.keys(CHANNELS);

/** By method, or by its family. */
const SCOPES = {
  agents: 'assistant:write',
  chat: 'chat:write',
  'conversations.info': 'channels:read',
  files: 'files:write',
  'files.info': 'files:read',
  reactions: 'reactions:write',
  usergroups: 'usergroups:read',
  users: 'users:read',
};

export const isDm = (channel = '') => channel.startsWith('D');

export const authorFields = (bot) => ({
  user: bot.id,
  bot_id: bot.botId,
  app_id: bot.appId,
  bot_profile: { id: bot.botId, name: bot.name },
});

export function createWorkspace() {
  const users = new Map([...Object.entries(USERS), [BOT.id, BOT.name], [OTHER_BOT.id, OTHER_BOT.name]]);
  const channels = new Map(Object.entries(CHANNELS).map(([id, name]) => [id, { id, name, is_im: false }]));
  const scopes = new Set(MANIFEST.oauth_config.scopes.bot);
  const group = new Set();
  const standings = new Map();
  const channelOf = (id) => channels.get(id) ?? fail('channel_not_found');

  return {
    users,
    scopes,
    group,
    standings,
    channelOf,

    /** A user who is new joins the workspace. Returns the id of their DM with the bot. */
    join(user) {
      const id = `D${user.slice(1)}`;
      if (!users.has(user)) users.set(user, `user-${user.toLowerCase()}`);
      channels.set(id, { id, user, is_im: true });
      return id;
    },

    authorize(method, token, { channel }) {
      if (!token) fail('not_authed');
      if (!/^(xoxb|xapp)-/.test(token)) fail('invalid_auth');
      if (token.startsWith('xapp-') !== (method === 'apps.connections.open')) fail('not_allowed_token_type');
      const byFamily = { ...SCOPES, conversations: isDm(channel) ? 'im:history' : 'channels:history' };
      const needed = SCOPES[method] ?? byFamily[method.split('.')[0]];
      if (needed && !scopes.has(needed)) fail('missing_scope', { needed, provided: [...scopes].join() });
    },

    methods: {
      'auth.test': () => ({ team: TEAM.domain, team_id: TEAM.id, user: BOT.name, user_id: BOT.id, bot_id: BOT.botId }),
      'conversations.info': ({ channel }) => ({ channel: channelOf(channel) }),
      'usergroups.users.list': ({ usergroup }) =>
        usergroup === GROUP ? { users: [...group] } : fail('no_such_subteam'),
      'users.info'({ user: id }) {
        const name = users.get(id) ?? fail('user_not_found');
        const isBot = [BOT.id, OTHER_BOT.id].includes(id);
        return {
          user: {
            id,
            team_id: TEAM.id,
            name,
            real_name: name,
            is_bot: isBot,
            profile: { display_name: name },
            ...standings.get(id),
          },
        };
      },
    },
  };
}
