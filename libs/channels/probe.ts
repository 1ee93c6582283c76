import type { MessengerConfig } from '../config/config.js';
import type { Address, Platform } from '../core/address.js';
import type { Finding } from '../core/finding.js';

const TIMEOUT_MS = 15_000;

/** In a `bound` chat the bot hears and answers. In the others it only posts. */
export type ChatUse = 'bound' | 'review' | 'schedule' | 'sendTo';

/**
 * Asks a messenger what the bot may do. A probe posts nothing and receives no events, so it is safe beside a running
 * bot. A refusal or an outage is a finding, not a rejection.
 */
export interface Probe {
  /** For each token, by the name of its variable: whether it works, and what it has been granted. */
  tokens: Record<string, () => Promise<Finding[]>>;
  chat(address: Address, use: ChatUse): Promise<Finding>;
}

export const subjectOf = ({ platform, chat }: Address, use: ChatUse): string => `${use} chat ${platform}:${chat}`;

/** Nothing, for a messenger that has no token. Only that messenger's SDK is loaded. */
export async function openProbe(platform: Platform, messengers: MessengerConfig): Promise<Probe | undefined> {
  const { slack, discord, telegram } = messengers;
  switch (platform) {
    case 'slack':
      return slack && (await import('./slack/probe.js')).slackProbe(slack, TIMEOUT_MS);
    case 'discord':
      return discord && (await import('./discord/probe.js')).discordProbe(discord, TIMEOUT_MS);
    case 'telegram':
      return telegram && (await import('./telegram/probe.js')).telegramProbe(telegram, TIMEOUT_MS);
  }
}
