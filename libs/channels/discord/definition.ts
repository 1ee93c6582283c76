import type { IdFormat } from '../../config/catalog.js';
import type { MessengerDefinition } from '../definition.js';
import { unformatted } from '../markdown/blocks.js';
import { PROBE_TIMEOUT_MS } from '../probe.js';
import { askInChannel } from '../setup-code.js';
import { escapeText, MAX_CONTENT_LENGTH, render } from './render.js';

const snowflake = (howToCopy: string): IdFormat => ({
  pattern: /^[1-9]\d{0,19}$/,
  howToFind: `In Discord, turn on Developer Mode, ${howToCopy}.`,
});

export const discord: MessengerDefinition<'token'> = {
  platform: 'discord',
  label: 'Discord',
  tokens: { token: { variable: 'DISCORD_BOT_TOKEN', question: "The bot's token" } },
  apiRoot: {
    variable: 'DISCORD_API_URL',
    default: 'https://discord.com/api',
    // discord.js adds the version itself.
    forSdk: (root) => root.replace(/\/v\d+$/, ''),
  },
  ids: {
    chat: snowflake('right-click the channel and choose Copy Channel ID'),
    thread: snowflake('right-click the thread and choose Copy Thread ID'),
    user: snowflake('right-click the person and choose Copy User ID'),
    group: snowflake('open Server Settings, Roles, right-click the role and choose Copy Role ID'),
    bot: snowflake("right-click the bot and choose Copy User ID. A webhook's id follows /webhooks/ in its URL"),
  },

  commandHint: 'Each is also a slash command: type / to see them.',
  directChat: (userId) => `@${userId}`,
  answersInThreads: true,
  threadsMayBePrivate: true,
  readsHistoryBack: true,
  fill: (page) => Math.max(render(page).length, escapeText(unformatted(page)).length) / MAX_CONTENT_LENGTH,

  guide: {
    async introduce({ say }) {
      say(
        'Create an application at https://discord.com/developers/applications.\n' +
          'Under Bot, turn on the Message Content intent, and reset the token to see it.',
      );
    },
    async invite(settings, { say }) {
      const { inviteLink } = await import('./probe.js');
      say(`Add the bot to your server:\n${await inviteLink(settings, PROBE_TIMEOUT_MS)}`);
      return askInChannel;
    },
  },
  probe: async (settings) => (await import('./probe.js')).discordProbe(settings, PROBE_TIMEOUT_MS),
  open: async (settings, log) => (await import('./channel.js')).createDiscordChannel(settings, log),
};
