import type { Channel } from '../../libs/channels/channel.js';
import { MESSENGERS } from '../../libs/channels/messengers.js';
import type { MessengerConfig } from '../../libs/config/config.js';
import type { Log } from '../../libs/core/log.js';

/** Opens a channel for each messenger that is configured. No other messenger's SDK is loaded. */
export const openChannels = (config: MessengerConfig, log: Log): Promise<Channel[]> =>
  Promise.all(
    MESSENGERS.flatMap((messenger) => {
      const { platform } = messenger;
      const settings = config[platform];
      return settings ? [messenger.open(settings, log.child({ platform }))] : [];
    }),
  );
