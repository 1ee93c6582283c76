import { BOT_IDS_ARE_LOGGED, type MessengerDefinition } from '../definition.js';
import { unformatted } from '../markdown/blocks.js';
import { PROBE_TIMEOUT_MS } from '../probe.js';
import { render } from './render.js';

/** Leaves room for the line that marks a possible repeat. */
const MAX_LENGTH = 4096 - 100;
const MAX_ENTITIES = 100;

export const telegram: MessengerDefinition<'token'> = {
  platform: 'telegram',
  label: 'Telegram',
  tokens: { token: { variable: 'TELEGRAM_BOT_TOKEN', question: "The bot's token" } },
  apiRoot: { variable: 'TELEGRAM_API_URL', default: 'https://api.telegram.org' },
  ids: {
    chat: {
      pattern: /^-?[1-9]\d{0,15}$/,
      howToFind:
        'In Telegram, copy the link to a message: t.me/c/1234567890/5 is in chat -1001234567890. Or open the chat in web.telegram.org/a, whose address ends with the id.',
    },
    thread: {
      pattern: /^[1-9]\d{0,15}$/,
      howToFind: 'In Telegram, copy the link to the topic: t.me/c/1234567890/7 is topic 7.',
    },
    user: {
      pattern: /^[1-9]\d{0,15}$/,
      howToFind: 'Open a chat with the person in web.telegram.org/a, whose address ends with their id.',
    },
    bot: {
      pattern: /^-?[1-9]\d{0,15}$/,
      howToFind: `A bot's id is the number before the colon in its token, and what is posted in a channel has that channel's id. ${BOT_IDS_ARE_LOGGED}`,
    },
    group: {
      pattern: /^-[1-9]\d{0,15}$/,
      howToFind: 'Write the id of a group or a channel, with its minus sign: t.me/c/1234567890/5 is in -1001234567890.',
    },
    // Links call a forum's General topic 1, but the API takes no id for it.
    mainThread: '1',
    dmChat: /^\d/,
  },

  commandHint: 'Each is also in the menu: type / to see them.',
  answersInThreads: false,
  threadsMayBePrivate: false,
  readsHistoryBack: false,
  fill(page) {
    const { text, entities } = render(page);
    const length = Math.max(text.length, unformatted(page).length);
    return Math.max(length / MAX_LENGTH, entities.length / MAX_ENTITIES);
  },

  guide: {
    introduce: async ({ say }) => say('Send /newbot to https://t.me/BotFather. It replies with a token.'),
    async invite(settings) {
      const bot = await (await import('./setup.js')).usernameOf(settings, PROBE_TIMEOUT_MS);
      return (code) =>
        `Send this to https://t.me/${bot}: ${code}\nFor a group, add the bot and send: /ask@${bot} ${code}`;
    },
    tidy: async (settings) => (await import('./setup.js')).confirmSetupCodes(settings, PROBE_TIMEOUT_MS),
  },
  probe: async (settings) => (await import('./probe.js')).telegramProbe(settings, PROBE_TIMEOUT_MS),
  open: async (settings, log) => (await import('./channel.js')).createTelegramChannel(settings, log),
};
