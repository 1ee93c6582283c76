import type { MessengerDefinition } from '../definition.js';

export const discord: MessengerDefinition = {
  platform: 'discord',
  commandHint: 'Each is also a slash command: type / to see them.',
  answersInThreads: true,
  threadsMayBePrivate: true,
  readsHistoryBack: true,
};
