import { z } from 'zod';
import type { Citation, Reference } from '../../core/passage.js';
import type { Schema } from '../json-column.js';

export const reference = z.object({
  number: z.number(),
  key: z.string(),
  source: z.string(),
  document: z.string(),
  titles: z.array(z.string()),
  place: z.string().optional(),
  url: z.string().optional(),
  verified: z.object({ by: z.string(), on: z.string() }).optional(),
}) satisfies Schema<Reference>;

export const citation = reference.extend({ text: z.string() }) satisfies Schema<Citation>;
