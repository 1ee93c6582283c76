import { type ToolManifest, toolManifest } from '../core/tool-manifest.js';
import { COMPUTER } from './computer/manifests.js';
import { EDIT_FILE, LIST_FILES, READ_FILE, SEARCH_FILES, SEND_FILE, WRITE_FILE } from './files/manifests.js';
import { RUN_BASH } from './shell/manifests.js';
import { READ_SKILL } from './skills/manifests.js';
import { WEB_FETCH, WEB_SEARCH } from './web/manifests.js';

export const READ_RESULT = toolManifest({ name: 'read_result', effect: 'read', readsOwnData: true });

/** The tools in this folder. Features, such as memory and schedules, declare their own. */
export const BUILT_IN_MANIFESTS: readonly ToolManifest[] = [
  READ_FILE,
  LIST_FILES,
  SEARCH_FILES,
  WRITE_FILE,
  EDIT_FILE,
  SEND_FILE,
  READ_SKILL,
  READ_RESULT,
  WEB_FETCH,
  WEB_SEARCH,
  RUN_BASH,
  COMPUTER,
];
