import type { Address, Platform } from '../core/address.js';
import type { Finding } from '../core/finding.js';

/** How long `agate doctor` and `agate init` wait for a call to a messenger. */
export const PROBE_TIMEOUT_MS = 15_000;

/** In a `bound` chat the bot hears and answers. In the others it only posts. */
export type ChatUse = 'bound' | 'review' | 'schedule' | 'webhook' | 'sendTo';

/**
 * Asks a messenger what the bot may do. A probe posts nothing and receives no events, so it is safe beside a running
 * bot. A refusal or an outage is a finding, not a rejection.
 */
export interface Probe {
  /** For each token, by the name of its variable: whether it works, and what it has been granted. */
  tokens: Record<string, () => Promise<Finding[]>>;
  chat(address: Address, use: ChatUse): Promise<Finding>;
  /** Whether the bot can tell who is in this group. Missing where the messenger has none. */
  group?(id: string): Promise<Finding>;
  /** What the messenger needs before it delivers the posts of these listed bots, where that is more than for people's. */
  bots?(ids: string[]): Finding[];
}

export const subjectOf = ({ platform, chat }: Address, use: ChatUse): string => `${use} chat ${platform}:${chat}`;
export const subjectOfGroup = (platform: Platform, id: string): string => `group ${platform}:${id}`;
