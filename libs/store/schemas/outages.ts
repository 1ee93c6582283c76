import { z } from 'zod';
import { type Fault, MODEL_CAUSES } from '../../core/outage.js';
import { jsonColumn, schemaOf } from '../json-column.js';

export const fault = schemaOf<Fault>()(
  z.discriminatedUnion('component', [
    z.object({ component: z.enum(['model', 'fallback']), cause: z.enum(MODEL_CAUSES) }),
    z.object({ component: z.literal('judge'), cause: z.enum([...MODEL_CAUSES, 'no_verdict']) }),
    z.object({ component: z.literal('messenger'), cause: z.enum(['disconnected', 'no_gateway']) }),
    z.object({ component: z.literal('group'), cause: z.literal('unreadable') }),
    z.object({ component: z.literal('mcp'), cause: z.enum(['disconnected', 'not_started', 'signed_out']) }),
    z.object({ component: z.literal('disk'), cause: z.literal('nearly_full') }),
  ]),
);

export const told = z.enum(['nothing', 'down', 'back']);

export const parseDetail = jsonColumn('outage.detail', z.string());
