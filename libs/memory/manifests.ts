import { toolManifest } from '../core/tool-manifest.js';

// What outlives a turn is not left to a sub-agent, whose work no judge checks.
export const SAVE_MEMORY = toolManifest({ name: 'save_memory', effect: 'mutate', inherited: false });
export const FORGET_MEMORY = toolManifest({ name: 'forget_memory', effect: 'mutate', inherited: false });
export const SEARCH_MEMORY = toolManifest({ name: 'search_memory', effect: 'read', readsOwnData: true });
export const SEARCH_HISTORY = toolManifest({ name: 'search_history', effect: 'read', readsOwnData: true });
