import { z } from 'zod';
import { isAlert } from '../core/trigger.js';
import { defineTool, said, type Tool } from '../tools/tool.js';
import type { TurnContext } from './context.js';
import { STAY_SILENT } from './manifests.js';

/** A reason that the model adds is dropped, since refusing the call for it would end in an answer. */
const nothing = z.object({});

const FOR_UNASKED =
  'The latest message was not addressed to you. Answer it only if it asks something that you can answer well, after a search if you have one. Otherwise call this, and nothing is sent. Never write that you cannot help.';
const FOR_CHECKS =
  'Call this if you have looked and there is nothing to report, and nothing is sent. Never call it when the task is to post something, when you have changed something, or when you could not check.';

export const staySilentTool = ({ turn }: TurnContext): Tool =>
  defineTool({
    ...STAY_SILENT,
    description: isAlert(turn.opening) || turn.opening.trigger.kind === 'schedule' ? FOR_CHECKS : FOR_UNASKED,
    input: nothing,
    async run() {
      turn.progress.staysSilent = true;
      return said('Nothing was sent.');
    },
  });
