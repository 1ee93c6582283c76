import { BOT_IDS_ARE_LOGGED, type MessengerDefinition } from '../definition.js';
import { unformatted } from '../markdown/blocks.js';
import { PROBE_TIMEOUT_MS } from '../probe.js';
import { askInChannel } from '../setup-code.js';
import { escapeText, render } from './render.js';

/** Slack refuses about 13,000 characters of blocks, and does not say how it counts. Their JSON is the most it could. */
const MAX_LENGTH = 12_000;

const swapped = (problem: string): string => `${problem} Are the two Slack tokens swapped?`;

export const slack: MessengerDefinition<'appToken' | 'botToken'> = {
  platform: 'slack',
  label: 'Slack',
  tokens: {
    appToken: {
      variable: 'SLACK_APP_TOKEN',
      question: 'An app-level token (xapp-…) with the scope connections:write, from Basic Information',
      prefix: 'xapp-',
      flaw: (token) =>
        token.startsWith('xox') ? swapped('This is not an app-level token, which starts with xapp-.') : undefined,
    },
    botToken: {
      variable: 'SLACK_BOT_TOKEN',
      question: 'The bot token (xoxb-…), from OAuth & Permissions once you have installed the app',
      prefix: 'xoxb-',
      flaw: (token) =>
        token.startsWith('xapp-')
          ? swapped('This is an app-level token, and the bot token starts with xoxb-.')
          : undefined,
    },
  },
  apiRoot: { variable: 'SLACK_API_URL', default: 'https://slack.com/api', forSdk: (root) => `${root}/` },
  ids: {
    dmChat: /^D/,
    // Capitals alone don't make an id: GENERAL is a name.
    chat: {
      pattern: /^[CGD](?=.*\d|.{8})[A-Z\d]{1,20}$/,
      howToFind:
        'In Slack, click the channel name: the id, such as C0123ABCD, is at the foot of About. Write it in capitals.',
    },
    thread: {
      pattern: /^\d+\.\d{6}$/,
      howToFind: "In Slack, copy the link to the thread's first message: p1700000000123456 in it is 1700000000.123456.",
    },
    user: {
      pattern: /^[UW](?=.*\d|.{8})[A-Z\d]{1,20}$/,
      howToFind:
        'In Slack, open the profile and choose ⋮, then Copy member ID, such as U0123ABCD. Write it in capitals.',
    },
    bot: {
      pattern: /^[BAUW](?=.*\d|.{8})[A-Z\d]{1,20}$/,
      howToFind: `Write its bot id (B0123ABCD), its app's id (A0123ABCD) or its member id. ${BOT_IDS_ARE_LOGGED}`,
    },
    group: {
      pattern: /^S(?=.*\d|.{8})[A-Z\d]{1,20}$/,
      howToFind:
        'In Slack, open the user group and choose ⋮, then Copy group ID, such as S0123ABCD. Write it in capitals.',
    },
    // `c0123` can only be an id, whereas `design2024` may be a name and is left to be refused.
    normalize: (typed) => (/^[a-z]\d/i.test(typed) ? typed.toUpperCase() : typed),
  },

  commandHint: 'Outside threads you can also use /agate QUESTION, /agate stop and so on.',
  answersInThreads: true,
  hasGuests: true,
  threadsMayBePrivate: false,
  readsHistoryBack: true,
  fill: (page) =>
    Math.max(JSON.stringify(render(page).blocks).length, escapeText(unformatted(page)).length) / MAX_LENGTH,

  guide: {
    async introduce({ say, quote }) {
      const { slackManifest } = await import('./manifest.js');
      say('At https://api.slack.com/apps choose Create New App, then From a manifest, and paste this as YAML:');
      quote(slackManifest());
      say(
        "If the workspace's guests must use the bot, leave out agent_view, assistant:write and agent_session_stopped.",
      );
    },
    async invite(_settings, { say }) {
      say('Bring the bot into each of its channels with /invite @Agate.');
      return askInChannel;
    },
  },
  probe: async (settings) => (await import('./probe.js')).slackProbe(settings, PROBE_TIMEOUT_MS),
  open: async (settings, log) => (await import('./channel.js')).createSlackChannel(settings, log),
};
