import type { Platform } from '../core/address.js';

/** What a messenger is, declared once in its own folder. */
export interface MessengerDefinition {
  platform: Platform;
  /** The sentence that `!help` ends with: how else the commands can be given here. */
  commandHint: string;
  /** Whether a message at the top of a channel is answered in a new thread, so that the top is no conversation. */
  answersInThreads: boolean;
  /** Whether a thread can be hidden from some who read its channel. */
  threadsMayBePrivate: boolean;
  /** Whether catching up reads recent history, and so may offer an old message again. */
  readsHistoryBack: boolean;
}
