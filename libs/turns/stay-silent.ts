import { z } from 'zod';
import { defineTool, said, type Tool } from '../tools/tool.js';
import type { TurnContext } from './context.js';
import { STAY_SILENT } from './manifests.js';

/** A reason that the model adds is dropped, since refusing the call for it would end in an answer. */
const nothing = z.object({});

export const staySilentTool = ({ turn }: TurnContext): Tool =>
  defineTool({
    ...STAY_SILENT,
    description:
      'The latest message was not addressed to you. Answer it only if it asks something that you can answer well, after a search if you have one. Otherwise call this, and nothing is sent. Never write that you cannot help.',
    input: nothing,
    async run() {
      turn.progress.staysSilent = true;
      return said('Nothing was sent.');
    },
  });
