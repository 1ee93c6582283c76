import { z } from 'zod';
import type { JsonObject } from '../../core/json.js';
import { type ContentPart, IMAGE_TYPES } from '../../core/messages.js';
import { jsonColumn, type Schema, schemaOf } from '../json-column.js';
import type { ExactCall, ToolResult } from '../records.js';
import { storedFile } from './files.js';

/** All that is inside it was parsed from JSON, and so needs no check. */
const jsonObject = z.custom<JsonObject>(
  (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
  'Expected an object',
);

export const exactCall = z.object({
  operationId: z.string(),
  tool: z.string(),
  args: jsonObject,
}) satisfies Schema<ExactCall>;

const contentPart = schemaOf<ContentPart>()(
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('text'), text: z.string() }),
    z.object({ type: z.literal('image'), mediaType: z.enum(IMAGE_TYPES), base64: z.string() }),
  ]),
);

export const parseCall = jsonColumn<ExactCall>('receipt.call', exactCall);

export const parseToolResult = jsonColumn<ToolResult>(
  'receipt.result',
  z.object({
    content: z.array(contentPart),
    isError: z.boolean(),
    files: z.array(storedFile).optional(),
    personal: z.literal(true).optional(),
    perPrincipal: z.literal(true).optional(),
  }),
);

export const receiptState = z.enum(['prepared', 'committed', 'happened', 'did_not_happen']);
