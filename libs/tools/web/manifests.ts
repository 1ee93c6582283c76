import { toolManifest } from '../../core/tool-manifest.js';

export const WEB_FETCH = toolManifest({ name: 'web_fetch', effect: 'read' });
export const WEB_SEARCH = toolManifest({ name: 'web_search', effect: 'read' });
