import { keepMemoryChanges, undoMemoryChanges } from '../store/memories.js';
import type { Feature } from '../turns/feature.js';
import { memoryCommand } from './command.js';
import { indexHistory } from './indexer.js';
import { memoryTools } from './tools.js';

export const memory: Feature = {
  tools: memoryTools,
  commands: { memory: memoryCommand },
  run: indexHistory,

  /** A turn's changes to memory last only if its own answer is sent. If a reviewer edits the answer, they are undone. */
  onTurnEnd({ opening, progress, outcome }, { sessionId }, draft) {
    const hasUsedTools = progress.batches > 0;
    const isSent = outcome.kind === 'answered' && outcome.by !== 'edit';
    // A turn whose history was damaged no longer knows whether it used any.
    if (hasUsedTools || outcome.kind === 'stopped') {
      draft.writes.push((isSent ? keepMemoryChanges : undoMemoryChanges)(sessionId, opening.id));
    }
  },
};
