import { stringify } from 'yaml';
import { COMMANDS } from '../channel.js';
import { AGENT_SCOPE, SCOPES } from './identity.js';

const USAGE = Object.keys(COMMANDS).map((name) => (name === 'ask' ? 'QUESTION' : name));

const manifestOf = (isAgent: boolean): object => ({
  display_information: { name: 'Agate', description: 'An AI agent whose every answer is checked before it is sent' },
  features: {
    ...(isAgent && {
      agent_view: {
        agent_description: 'Answers questions and carries out tasks. Every answer is checked before it is sent.',
      },
    }),
    app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
    bot_user: { display_name: 'Agate', always_online: true },
    slash_commands: [
      {
        command: '/agate',
        description: 'Ask a question, or give a command',
        usage_hint: USAGE.join(' | '),
        should_escape: true,
      },
    ],
  },
  oauth_config: { scopes: { bot: SCOPES.filter((scope) => isAgent || scope !== AGENT_SCOPE) } },
  settings: {
    socket_mode_enabled: true,
    interactivity: { is_enabled: true },
    event_subscriptions: {
      bot_events: [
        ...(isAgent ? ['agent_session_stopped'] : []),
        'app_mention',
        'message.channels',
        'message.groups',
        'message.im',
        'message.mpim',
      ],
    },
    org_deploy_enabled: false,
    token_rotation_enabled: false,
  },
});

/**
 * The YAML from which Slack makes an app with all that Agate needs. Slack is reported to keep a workspace's guests out
 * of an app that is declared an agent, so the manifest `forGuests` declares none.
 */
export const slackManifest = ({ forGuests = false } = {}): string =>
  stringify(manifestOf(!forGuests), { lineWidth: 0 });
