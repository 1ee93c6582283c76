import type { Platform } from '../core/address.js';
import type { MessengerDefinition } from './definition.js';
import { discord } from './discord/definition.js';
import { slack } from './slack/definition.js';
import { telegram } from './telegram/definition.js';

/** Every messenger, in the order in which `agate init` offers them: the quickest to set up comes first. */
export const MESSENGERS: readonly MessengerDefinition[] = [telegram, slack, discord];

export function messengerOf(platform: Platform): MessengerDefinition {
  const messenger = MESSENGERS.find((each) => each.platform === platform);
  if (!messenger) throw new Error(`This build of Agate has no messenger named ${platform}.`);
  return messenger;
}
