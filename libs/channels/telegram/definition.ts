import type { MessengerDefinition } from '../definition.js';

export const telegram: MessengerDefinition = {
  platform: 'telegram',
  commandHint: 'Each is also in the menu: type / to see them.',
  answersInThreads: false,
  threadsMayBePrivate: false,
  readsHistoryBack: false,
};
