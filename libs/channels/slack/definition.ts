import type { MessengerDefinition } from '../definition.js';

export const slack: MessengerDefinition = {
  platform: 'slack',
  commandHint: 'Outside threads you can also use /agate QUESTION, /agate stop and so on.',
  answersInThreads: true,
  threadsMayBePrivate: false,
  readsHistoryBack: true,
};
