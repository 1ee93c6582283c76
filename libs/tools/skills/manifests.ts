import { toolManifest } from '../../core/tool-manifest.js';

export const READ_SKILL = toolManifest({ name: 'read_skill', effect: 'read', readsOwnData: true });
