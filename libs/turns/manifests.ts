import { toolManifest } from '../core/tool-manifest.js';
import type { OptionalManifest } from '../tools/optional.js';

export const SEND_MESSAGE: OptionalManifest = {
  ...toolManifest({ name: 'send_message', effect: 'communicate' }),
  whyMissing: (_, { sendTo }) => (sendTo.length > 0 ? undefined : 'sendTo lists no chat'),
};

export const ASK_HUMAN = toolManifest({ name: 'ask_human', effect: 'communicate', modes: ['DAEMON'] });

export const STAY_SILENT: OptionalManifest = {
  ...toolManifest({
    name: 'stay_silent',
    effect: 'read',
    modes: ['DAEMON', 'SCHEDULER'],
    readsOwnData: true,
    inherited: false,
  }),
  whyMissing({ bindings, webhooks, agents }, agent, mode) {
    const unasked = [
      ...bindings.filter(({ respond, bots }) => respond === 'auto' || bots.length > 0),
      ...Object.values(webhooks),
    ];
    const isOffered = mode === 'SCHEDULER' || unasked.some((each) => agents[each.agent] === agent);
    return isOffered ? undefined : 'it has no webhook, and none of its bindings has bots or respond: auto';
  },
};
