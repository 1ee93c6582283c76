import { z } from 'zod';
import type { StoredFile } from '../../core/content.js';
import type { Visibility } from '../../core/visibility.js';
import { jsonColumn, type Schema } from '../json-column.js';

export const storedFile = z.object({
  source: z.string().optional(),
  id: z.string(),
  name: z.string(),
  bytes: z.number(),
}) satisfies Schema<StoredFile>;

export const parseVisibility = jsonColumn<Visibility>(
  'file.visible_to',
  z.object({ agent: z.string(), principal: z.string().optional(), personalTo: z.string().optional() }),
);
