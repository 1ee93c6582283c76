import { toolManifest } from '../../core/tool-manifest.js';

export const READ_FILE = toolManifest({ name: 'read_file', effect: 'read', readsOwnData: true });
export const LIST_FILES = toolManifest({ name: 'list_files', effect: 'read', readsOwnData: true });
export const SEARCH_FILES = toolManifest({ name: 'search_files', effect: 'read', readsOwnData: true });
export const WRITE_FILE = toolManifest({ name: 'write_file', effect: 'mutate' });
export const EDIT_FILE = toolManifest({ name: 'edit_file', effect: 'mutate' });
export const SEND_FILE = toolManifest({ name: 'send_file', effect: 'communicate' });
