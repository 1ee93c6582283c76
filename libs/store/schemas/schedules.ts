import { z } from 'zod';
import type { Timing } from '../../config/config.js';
import { jsonColumn, schemaOf } from '../json-column.js';
import { address, asker } from './address.js';

const timing = schemaOf<Timing>()(
  z.union([z.object({ at: z.string() }), z.object({ everyMs: z.number() }), z.object({ cron: z.string() })]),
);

export const scheduleSource = z.enum(['chat', 'cli', 'config']);

export const parseDefinition = jsonColumn(
  'schedule.definition',
  z.object({
    timing,
    zone: z.string(),
    prompt: z.string(),
    asker: asker.extend({ address }),
    agent: z.string().optional(),
  }),
);
