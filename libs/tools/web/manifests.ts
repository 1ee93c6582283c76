import { toolManifest } from '../../core/tool-manifest.js';
import type { OptionalManifest } from '../optional.js';

export const WEB_FETCH = toolManifest({ name: 'web_fetch', effect: 'read' });
export const WEB_SEARCH: OptionalManifest = {
  ...toolManifest({ name: 'web_search', effect: 'read' }),
  whyMissing: ({ web }) => (web.search ? undefined : 'web.search is not set'),
};
