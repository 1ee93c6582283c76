import { toolManifest } from '../core/tool-manifest.js';
import type { OptionalManifest } from '../tools/optional.js';

export const SEARCH_KNOWLEDGE: OptionalManifest = {
  ...toolManifest({ name: 'search_knowledge', effect: 'read', readsOwnData: true }),
  whyMissing: (_, { knowledge }) => (knowledge.length > 0 ? undefined : 'its knowledge lists no source'),
};
