import { DELEGATE_TASK } from '../../libs/delegation/manifests.js';
import { SEARCH_KNOWLEDGE } from '../../libs/knowledge/manifests.js';
import { FORGET_MEMORY, SAVE_MEMORY, SEARCH_HISTORY, SEARCH_MEMORY } from '../../libs/memory/manifests.js';
import { CANCEL_SCHEDULE, CREATE_SCHEDULE, LIST_SCHEDULES } from '../../libs/schedules/manifests.js';
import { BUILT_IN_MANIFESTS } from '../../libs/tools/manifests.js';
import type { OptionalManifest } from '../../libs/tools/optional.js';
import { ASK_HUMAN, SEND_MESSAGE, STAY_SILENT } from '../../libs/turns/manifests.js';

/** Every tool of Agate's own. Each command loads this list, so it imports manifests only, and no tool's code. */
export const TOOL_MANIFESTS: readonly OptionalManifest[] = [
  ...BUILT_IN_MANIFESTS,
  SEND_MESSAGE,
  ASK_HUMAN,
  STAY_SILENT,
  SAVE_MEMORY,
  FORGET_MEMORY,
  SEARCH_MEMORY,
  SEARCH_HISTORY,
  SEARCH_KNOWLEDGE,
  CREATE_SCHEDULE,
  LIST_SCHEDULES,
  CANCEL_SCHEDULE,
  DELEGATE_TASK,
];
