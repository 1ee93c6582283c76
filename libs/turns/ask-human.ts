import { z } from 'zod';
import { isUnasked, type Trigger } from '../core/trigger.js';
import { acceptArrival } from '../store/inbox.js';
import { defineTool, said, type Tool, ToolFailure } from '../tools/tool.js';
import type { TurnContext } from './context.js';
import { ASK_HUMAN } from './manifests.js';

const handover = z.strictObject({ summary: z.string().trim().min(1).max(2000) });

/** It stores what `!human` would, once for each turn. The card is posted when the turn is done, so that it shows the turn's answer. */
export const askHumanTool = ({ claim, turn }: TurnContext): Tool =>
  defineTool({
    ...ASK_HUMAN,
    description:
      'Hand the question over to a person, who will answer in this conversation. They see the thread and your summary of what is needed and what you have tried.',
    repeatable: true,
    input: handover,
    async run({ summary }) {
      const { store, sessionId, config, redact } = claim;
      const { id, asker, agent, request } = turn.opening;
      const unasked = isUnasked(turn.opening.trigger) || undefined;
      const trigger: Trigger = { kind: 'handover', agent, summary: redact(summary), unasked };
      const body = { asker, trigger, text: request, sentAt: new Date().toISOString() };
      const arrival = { sessionId, source: ASK_HUMAN.name, messageId: id, kind: 'message' as const, body };
      if ((await acceptArrival(store, arrival, config.limits)) === 'too_fast')
        throw new ToolFailure('Too many of their questions have been handed over this minute. Tell the person so.');
      return said('The question goes to a person when you have finished. You cannot wait for their answer.');
    },
  });
