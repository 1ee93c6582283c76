import type { ChatFullInfo, ChatMember } from 'grammy/types';
import type { Address } from '../../core/address.js';
import { type Finding, failed, ok, warning } from '../../core/finding.js';
import { type ChatUse, type Probe, subjectOf } from '../probe.js';
import { type Client, createClient, type TelegramConfig } from './client.js';
import { explain, movedTo, refusedWith } from './errors.js';

const TOKEN = 'Telegram token';
const PRIVACY = 'Telegram privacy mode';
const DEAF =
  'Privacy mode keeps mentions from the bot. Make it an administrator, or send /setprivacy to @BotFather, choose Disable, and add the bot to the group again.';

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

async function checkChat({ call }: Client, address: Address, use: ChatUse): Promise<Finding> {
  const subject = subjectOf(address, use);
  const chat = await call((api, signal) => api.getChat(address.chat, signal));
  if (chat.type === 'private') return ok(subject, `a direct message with ${chat.first_name}`);
  const bot = await call((api, signal) => api.getMe(signal));
  const member = await call((api, signal) => api.getChatMember(address.chat, bot.id, signal));
  const isDeaf = use === 'bound' && !bot.can_read_all_group_messages && member.status !== 'administrator';
  const problem = whyMute(chat, member) ?? (isDeaf ? DEAF : undefined);
  return problem ? failed(subject, problem) : ok(subject, `the bot can post in ${chat.title}`);
}

function chatFailure(error: unknown, address: Address, use: ChatUse): Finding {
  const subject = subjectOf(address, use);
  const newId = movedTo(error);
  if (newId) return warning(subject, `The group has become a supergroup. Write its new id, ${newId}.`);
  const isUnopenedDm = !address.chat.startsWith('-') && refusedWith(error, /chat not found/i);
  return failed(subject, isUnopenedDm ? 'A bot cannot write first. Open the bot and press Start.' : explain(error));
}

export function telegramProbe(config: TelegramConfig, timeoutMs: number): Probe {
  const client = createClient(config, timeoutMs);
  return {
    tokens: { TELEGRAM_BOT_TOKEN: () => checkToken(client).catch((error: unknown) => [failed(TOKEN, explain(error))]) },
    chat: (address, use) => checkChat(client, address, use).catch((error: unknown) => chatFailure(error, address, use)),
  };
}
