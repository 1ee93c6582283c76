import type { ChatFullInfo, ChatMember } from 'grammy/types';
import type { Address } from '../../core/address.js';
import { type Finding, failed, isFailure, ok, warning } from '../../core/finding.js';
import { type ChatUse, type Probe, subjectOf, subjectOfGroup } from '../probe.js';
import { type Client, createClient, type TelegramConfig } from './client.js';
import { explain, movedTo, refusedWith } from './errors.js';
import { standingIn } from './groups.js';
import { isGroup } from './update.js';

const TOKEN = 'Telegram token';
const PRIVACY = 'Telegram privacy mode';
const DEAF =
  'Privacy mode keeps mentions from the bot. Make it an administrator, or send /setprivacy to @BotFather, choose Disable, and add the bot to the group again.';
const BOT_TO_BOT =
  "Telegram delivers other bots' posts only in Bot-to-Bot Communication Mode, and does not say whether that is on. Turn it on for this bot in @BotFather, make the bot an administrator of the group, and disable its privacy mode.";

async function checkToken({ call }: Client): Promise<Finding[]> {
  const bot = await call((api, signal) => api.getMe(signal));
  const webhook = await call((api, signal) => api.getWebhookInfo(signal));
  return [
    webhook.url
      ? failed(TOKEN, "A webhook takes this bot's messages. Call deleteWebhook, or give Agate a bot of its own.")
      : ok(TOKEN, `@${bot.username}`),
    ok(PRIVACY, bot.can_read_all_group_messages ? 'off' : 'on, which matters only in groups'),
  ];
}

function whyMute(chat: ChatFullInfo, member: ChatMember): string | undefined {
  const muted = "The bot may not post. Let it send messages, in the chat's permissions.";
  switch (member.status) {
    case 'left':
    case 'kicked':
      return 'The bot is not in this chat. Add it.';
    case 'creator':
    case 'administrator':
      return 'can_post_messages' in member && chat.type === 'channel' && !member.can_post_messages ? muted : undefined;
    case 'restricted':
      return member.is_member && member.can_send_messages ? undefined : muted;
    case 'member':
      return chat.permissions?.can_send_messages === false ? muted : undefined;
  }
}

async function checkChat({ call }: Client, id: string, subject: string, use: ChatUse): Promise<Finding> {
  const chat = await call((api, signal) => api.getChat(id, signal));
  if (chat.type === 'private') return ok(subject, `a direct message with ${chat.first_name}`);
  const bot = await call((api, signal) => api.getMe(signal));
  const member = await call((api, signal) => api.getChatMember(id, bot.id, signal));
  const isDeaf = use === 'bound' && !bot.can_read_all_group_messages && member.status !== 'administrator';
  const problem = whyMute(chat, member) ?? (isDeaf ? DEAF : undefined);
  return problem ? failed(subject, problem) : ok(subject, `the bot can post in ${chat.title}`);
}

/** A group that has moved is checked under its new id, and still named as the config names it. */
async function probeChat(client: Client, address: Address, use: ChatUse): Promise<Finding> {
  const subject = subjectOf(address, use);
  try {
    return await checkChat(client, address.chat, subject, use).catch(async (error: unknown) => {
      const newId = movedTo(error);
      if (newId === undefined) throw error;
      const finding = await checkChat(client, newId, subject, use);
      const advice = `The group has become a supergroup. Write its new id, ${newId}, once no review from before the change is open.`;
      return isFailure(finding) ? finding : warning(subject, advice);
    });
  } catch (error) {
    const isUnopenedDm = !isGroup(address) && refusedWith(error, /chat not found/i);
    return failed(subject, isUnopenedDm ? 'A bot cannot write first. Open the bot and press Start.' : explain(error));
  }
}

async function probeGroup(client: Client, chat: string): Promise<Finding> {
  const subject = subjectOfGroup('telegram', chat);
  try {
    const { status } = await standingIn(client, chat, client.account);
    if (status === 'administrator') return ok(subject, 'the bot can see who is in it');
    return failed(subject, 'Telegram tells only an administrator reliably who is in a chat. Make the bot one there.');
  } catch (error) {
    return failed(subject, explain(error));
  }
}

export function telegramProbe(config: TelegramConfig, timeoutMs: number): Probe {
  const client = createClient(config, timeoutMs);
  return {
    tokens: { TELEGRAM_BOT_TOKEN: () => checkToken(client).catch((error: unknown) => [failed(TOKEN, explain(error))]) },
    chat: (address, use) => probeChat(client, address, use),
    group: (id) => probeGroup(client, id),
    // A channel's posts come without it.
    bots: (ids) => (ids.every((id) => id.startsWith('-')) ? [] : [warning('Telegram bots', BOT_TO_BOT)]),
  };
}
