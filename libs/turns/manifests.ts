import { toolManifest } from '../core/tool-manifest.js';
import type { OptionalManifest } from '../tools/optional.js';

export const SEND_MESSAGE: OptionalManifest = {
  ...toolManifest({ name: 'send_message', effect: 'communicate' }),
  whyMissing: (_, { sendTo }) => (sendTo.length > 0 ? undefined : 'sendTo lists no chat'),
};
