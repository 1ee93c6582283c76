import type { MessengerConfig } from '../../../libs/config/config.js';
import type { Platform } from '../../../libs/core/address.js';
import type { Dialogue } from './dialogue.js';

const TIMEOUT_MS = 15_000;

/** All that the wizard says and does differently on one messenger. */
export interface Guide {
  label: string;
  /** The question for each token, by its variable. */
  tokens: Record<string, string>;
  /** Tells how to make the bot and get its tokens. */
  introduce(dialogue: Dialogue): Promise<void>;
  /** Tells how to bring the bot into a chat, and gives the wording of the request to write a code there. */
  invite(messengers: MessengerConfig, dialogue: Dialogue): Promise<(code: string) => string>;
  /** Keeps the codes from being delivered again. */
  tidy?(messengers: MessengerConfig): Promise<void>;
}

// After a restart Agate reads the last minutes of Slack's and Discord's history, where it would find a code again.
// So codes are asked for in a channel and with no mention, which is a message that it never answers.
const inChannel = (code: string): string => `Write this in the channel, without mentioning the bot: ${code}`;

export const GUIDES: Record<Platform, Guide> = {
  telegram: {
    label: 'Telegram',
    tokens: { TELEGRAM_BOT_TOKEN: "The bot's token" },
    introduce: async ({ say }) => say('Send /newbot to https://t.me/BotFather. It replies with a token.'),
    async invite({ telegram }) {
      const { usernameOf } = await import('../../../libs/channels/telegram/setup.js');
      const bot = telegram && (await usernameOf(telegram, TIMEOUT_MS));
      return (code) =>
        `Send this to https://t.me/${bot}: ${code}\nFor a group, add the bot and send: /ask@${bot} ${code}`;
    },
    async tidy({ telegram }) {
      const { confirmSetupCodes } = await import('../../../libs/channels/telegram/setup.js');
      if (telegram) await confirmSetupCodes(telegram, TIMEOUT_MS);
    },
  },
  slack: {
    label: 'Slack',
    tokens: {
      SLACK_APP_TOKEN: 'An app-level token (xapp-…) with the scope connections:write, from Basic Information',
      SLACK_BOT_TOKEN: 'The bot token (xoxb-…), from OAuth & Permissions once you have installed the app',
    },
    async introduce({ say, quote }) {
      const { slackManifest } = await import('../../../libs/channels/slack/manifest.js');
      say('At https://api.slack.com/apps choose Create New App, then From a manifest, and paste this as YAML:');
      quote(slackManifest());
    },
    async invite(_messengers, { say }) {
      say('Bring the bot into each of its channels with /invite @Agate.');
      return inChannel;
    },
  },
  discord: {
    label: 'Discord',
    tokens: { DISCORD_BOT_TOKEN: "The bot's token" },
    introduce: async ({ say }) =>
      say(
        'Create an application at https://discord.com/developers/applications.\n' +
          'Under Bot, turn on the Message Content intent, and reset the token to see it.',
      ),
    async invite({ discord }, { say }) {
      const { inviteLink } = await import('../../../libs/channels/discord/probe.js');
      if (discord) say(`Add the bot to your server:\n${await inviteLink(discord, TIMEOUT_MS)}`);
      return inChannel;
    },
  },
};
