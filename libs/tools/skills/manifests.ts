import { toolManifest } from '../../core/tool-manifest.js';
import type { OptionalManifest } from '../optional.js';

export const READ_SKILL: OptionalManifest = {
  ...toolManifest({ name: 'read_skill', effect: 'read', readsOwnData: true }),
  whyMissing: (_, { skills }) => (skills.length > 0 ? undefined : 'the agent has no skills'),
};
