import { z } from 'zod';
import { jsonColumn, schemaOf } from '../json-column.js';
import type { Activity, Outcome } from '../records.js';
import { storedFile } from './files.js';
import { reference } from './passages.js';

const stopReason = z.enum([
  'max_rounds',
  'time_budget_expired',
  'cost_budget_exceeded',
  'context_exhausted',
  'repeated_failure',
  'no_progress',
  'user_cancelled',
  'input_blocked',
  'model_refusal',
  'provider_error',
  'billing_error',
  'internal_error',
]);

export const outcome = schemaOf<Outcome>()(
  z.discriminatedUnion('kind', [
    z.object({
      kind: z.literal('answered'),
      by: z.enum(['judge', 'release', 'edit', 'person', 'nobody']),
      text: z.string(),
      files: z.array(storedFile),
      cutShort: z.boolean().optional(),
      sources: z.array(reference).optional(),
      author: z.string().optional(),
    }),
    z.object({ kind: z.literal('held'), reviewId: z.string() }),
    z.object({ kind: z.literal('handed_over'), reviewId: z.string() }),
    z.object({ kind: z.literal('silent') }),
    z.object({ kind: z.literal('shadowed'), reviewId: z.string() }),
    z.object({ kind: z.literal('declined') }),
    z.object({ kind: z.literal('rejected') }),
    z.object({ kind: z.literal('stopped'), reason: stopReason }),
  ]),
);

export const parseOutcome = jsonColumn('turn.result', outcome);

export const parseRequest = jsonColumn('turn.request', z.string());

const steps = z.array(z.object({ tool: z.string(), times: z.number() })).optional();

export const parseActivity = jsonColumn(
  'session.activity',
  schemaOf<Activity>()(
    z.discriminatedUnion('doing', [
      z.object({ doing: z.enum(['thinking', 'checking']), steps }),
      z.object({ doing: z.literal('tool'), tool: z.string(), steps }),
    ]),
  ),
);
