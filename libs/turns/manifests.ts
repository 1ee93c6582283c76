import { toolManifest } from '../core/tool-manifest.js';
import type { OptionalManifest } from '../tools/optional.js';

export const SEND_MESSAGE: OptionalManifest = {
  ...toolManifest({ name: 'send_message', effect: 'communicate' }),
  whyMissing: (_, { sendTo }) => (sendTo.length > 0 ? undefined : 'sendTo lists no chat'),
};

export const ASK_HUMAN = toolManifest({ name: 'ask_human', effect: 'communicate', modes: ['DAEMON'] });

export const STAY_SILENT: OptionalManifest = {
  ...toolManifest({ name: 'stay_silent', effect: 'read', modes: ['DAEMON'], readsOwnData: true, inherited: false }),
  whyMissing: ({ bindings, agents }, agent) =>
    bindings.some((each) => each.respond === 'auto' && agents[each.agent] === agent)
      ? undefined
      : 'none of its bindings has respond: auto',
};
