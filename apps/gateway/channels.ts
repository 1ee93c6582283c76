import type { Channel } from '../../libs/channels/channel.js';
import type { MessengerConfig } from '../../libs/config/config.js';
import type { Log } from '../../libs/core/log.js';

/** An SDK is loaded only if its messenger is configured. */
export async function openChannels({ slack, discord, telegram }: MessengerConfig, log: Log): Promise<Channel[]> {
  const channels: Channel[] = [];
  if (telegram) {
    const { createTelegramChannel } = await import('../../libs/channels/telegram/channel.js');
    channels.push(createTelegramChannel(telegram, log.child({ platform: 'telegram' })));
  }
  if (slack) {
    const { createSlackChannel } = await import('../../libs/channels/slack/channel.js');
    channels.push(createSlackChannel(slack, log.child({ platform: 'slack' })));
  }
  if (discord) {
    const { createDiscordChannel } = await import('../../libs/channels/discord/channel.js');
    channels.push(createDiscordChannel(discord, log.child({ platform: 'discord' })));
  }
  return channels;
}
