// One face for the three stand-in messengers. A `place` is a conversation: a thread, or a Telegram DM.
// A shown message is `{id, text, buttons: [{label, data}]}`, and `server` is the stand-in itself, for all the rest.
// `hasForm` and `fillForm` mean the reviewer's newest form or, given a button's `data`, the form of that button.
import * as discord from '../fakes/discord/server.js';
import * as slack from '../fakes/slack/server.js';
import { buttonsOf } from '../fakes/telegram/content.js';
import { startTelegram } from '../fakes/telegram/server.js';

export const PLATFORMS = ['slack', 'discord', 'telegram'];

function threaded(platform, server, env, sendMethod) {
  const [asker, reviewer, stranger] = server.users;
  const [home, desk] = server.channels;
  const hasForm = (data = '') => JSON.stringify(server.modal(reviewer)?.raw)?.includes(data) ?? false;
  return {
    server,
    env,
    sendMethod,
    people: { asker, reviewer, stranger },
    binding: { chat: `${platform}:${home}`, users: [asker, reviewer] },
    review: { chat: `${platform}:${desk}`, reviewers: [reviewer, asker] },
    open: (text, user = asker) => server.say({ user, channel: home, text, mention: true }).thread,
    say: (place, text, user = asker) => server.say({ user, thread: place, text }),
    shown: (place) => server.messages(place).filter(({ visibleTo }) => !visibleTo),
    desk: () => server.messages(desk).filter(({ visibleTo }) => !visibleTo),
    atDesk: server.message,
    press: (message, label, user = reviewer) => server.press({ user, message, label }),
    toldToPressers: () => server.messages(desk).flatMap(({ visibleTo, text }) => (visibleTo ? text : [])),
    hasForm,
    fillForm: (text) => server.submitModal({ user: reviewer, text }),
  };
}

const START = {
  async slack() {
    const server = await slack.startSlack();
    const env = {
      SLACK_BOT_TOKEN: slack.BOT_TOKEN,
      SLACK_APP_TOKEN: slack.APP_TOKEN,
      SLACK_API_URL: `${server.url}/api/`,
    };
    return threaded('slack', server, env, 'chat.postMessage');
  },

  async discord() {
    const server = await discord.startDiscord();
    const env = { DISCORD_BOT_TOKEN: discord.BOT_TOKEN, DISCORD_API_URL: `${server.url}/api` };
    return threaded('discord', server, env, 'createMessage');
  },

  async telegram() {
    const server = await startTelegram();
    const [asker, reviewer, stranger, desk] = [100_001, 100_002, 100_003, -1_000_500];
    const asShown = (message) =>
      message && {
        ...message,
        id: message.message_id,
        text: message.text ?? '',
        buttons: buttonsOf(message).map(({ text, callback_data }) => ({ label: text, data: callback_data })),
      };
    const shown = (chatId) => server.botMessages(chatId).map(asShown);
    const form = (data = '') =>
      server.botMessages(desk).findLast(({ forcesReply, text }) => forcesReply && text.includes(data));
    return {
      server,
      env: server.env,
      sendMethod: 'sendMessage',
      people: { asker, reviewer, stranger },
      binding: { chat: 'telegram:dm', users: [asker, reviewer] },
      review: { chat: `telegram:${desk}`, reviewers: [reviewer, asker] },
      open: (text, userId = asker) => server.pushMessage({ userId, text }).chat.id,
      say: (place, text) => server.pushMessage({ userId: place, text }),
      shown,
      desk: () => shown(desk),
      atDesk: (id) => asShown(server.message(desk, id)),
      press({ id, buttons }, label, userId = reviewer) {
        server.pressButton({
          userId,
          chatId: desk,
          messageId: id,
          data: buttons.find((each) => each.label === label).data,
        });
      },
      toldToPressers: () => [
        ...server.toasts.map((toast) => toast.text ?? toast),
        ...shown(desk).map(({ text }) => text),
      ],
      hasForm: (data) => Boolean(form(data)),
      fillForm: (text, data) =>
        server.pushMessage({ userId: reviewer, chatId: desk, replyTo: form(data).message_id, text }),
    };
  },
};

export const startMessenger = (platform) => START[platform]();
