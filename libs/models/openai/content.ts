import { toStrictJsonSchema } from 'openai/lib/transform';
import type { JsonObject } from '../../core/json.js';
import { type ImagePart, type ToolMessage, textOf } from '../../core/messages.js';

export const dataUrl = ({ mediaType, base64 }: ImagePart): string => `data:${mediaType};base64,${base64}`;

/** Neither API has a flag for a failed call. */
export const resultText = ({ content, isError }: ToolMessage): string =>
  (isError ? 'Error: ' : '') + (textOf(content) || '[image]');

/** Strict mode refuses some schemas, such as one with an optional property. Those are sent as guidance only. */
export function replyFormat(schema: JsonObject): { name: string; schema: Record<string, unknown>; strict: boolean } {
  try {
    return { name: 'reply', schema: { ...toStrictJsonSchema(schema) }, strict: true };
  } catch {
    return { name: 'reply', schema, strict: false };
  }
}
