import { z } from 'zod';
import { MODES } from '../../core/authority.js';
import type { Json } from '../../core/json.js';
import { jsonColumn, schemaOf } from '../json-column.js';
import { MODEL_ROLES, type TimelineEvent, TOOL_STATUSES, type UnsavedCall } from '../records.js';
import { asker } from './address.js';
import { decision, verdict } from './reviews.js';
import { outcome } from './turns.js';

const hookBlock = z.object({
  what: z.enum(['message', 'quote', 'call', 'result']),
  source: z.string(),
  reason: z.string().optional(),
});

const modelCall = z.object({
  type: z.literal('model_call'),
  role: z.enum(MODEL_ROLES),
  model: z.string(),
  planHash: z.string().optional(),
  inputTokens: z.number(),
  cachedTokens: z.number(),
  outputTokens: z.number(),
  usd: z.number().optional(),
  ms: z.number(),
  cutOff: z.literal(true).optional(),
});

export const parseUnsavedCalls = jsonColumn(
  'session.unsaved_calls',
  schemaOf<UnsavedCall[]>()(z.array(z.object({ turnId: z.string(), event: modelCall }))),
);

export const parseEvent = jsonColumn(
  'timeline.event',
  schemaOf<TimelineEvent>()(
    z.discriminatedUnion('type', [
      z.object({
        type: z.literal('turn_started'),
        asker,
        agent: z.string(),
        mode: z.enum(MODES),
        request: z.string(),
        blocks: z.array(hookBlock).optional(),
      }),
      modelCall,
      z.object({
        type: z.literal('tool_call'),
        operationId: z.string(),
        tool: z.string(),
        args: z.custom<Json>((value) => value !== undefined),
        status: z.enum(TOOL_STATUSES),
        rule: z.string(),
        result: z.string().optional(),
        block: hookBlock.optional(),
      }),
      z.object({
        type: z.literal('candidate'),
        attempt: z.number(),
        reason: z.enum(['natural', 'forced_text', 'actionable_partial']),
        text: z.string(),
        verdict,
      }),
      z.object({ type: z.literal('corrected'), text: z.string(), blocks: z.array(hookBlock).optional() }),
      z.object({ type: z.literal('compacted'), messages: z.number() }),
      z.object({
        type: z.literal('review_opened'),
        reviewId: z.string(),
        kind: z.enum(['answer', 'sample', 'draft', 'complaint', 'question', 'tool', 'effect']),
      }),
      z.object({ type: z.literal('decision'), reviewId: z.string(), decision }),
      z.object({ type: z.literal('outcome'), outcome, spent: z.object({ usd: z.number(), tokens: z.number() }) }),
    ]),
  ),
);
