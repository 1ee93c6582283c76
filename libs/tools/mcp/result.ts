import { fileTypeFromBuffer } from 'file-type';
import { z } from 'zod';
import { type ContentPart, IMAGE_TYPES, textOf, textPart } from '../../core/messages.js';
import type { ToolResult } from '../tool.js';

/** 5 MB as base64, which is the most that every provider takes. */
export const MAX_IMAGE_BYTES = 3_750_000;
export const MAX_IMAGES = 8;

const block = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.enum(['image', 'audio']), data: z.string() }),
  z.object({ type: z.literal('resource_link'), uri: z.string(), name: z.string().optional() }),
  z.object({
    type: z.literal('resource'),
    resource: z.object({ uri: z.string(), text: z.string().optional(), blob: z.string().default('') }),
  }),
]);

/** The tool has run by now, so no oddity of its result may become an error. */
const result = z.object({
  content: z.array(block.optional().catch(undefined)).catch([undefined]).default([]),
  structuredContent: z.record(z.string(), z.unknown()).optional().catch(undefined),
  isError: z.boolean().catch(false),
});

const leftOut = (what: string): ContentPart => textPart(`[Left out: ${what}.]`);

/** Goes by the bytes. A provider refuses an image whose label is wrong, in every later request too. */
async function imageOf(base64: string, label: string): Promise<ContentPart> {
  const bytes = Buffer.from(base64, 'base64');
  const found = await fileTypeFromBuffer(bytes).catch(() => undefined);
  const mediaType = IMAGE_TYPES.find((type) => type === found?.mime);
  if (!mediaType) return leftOut(`${label}, ${bytes.length} bytes that are neither text nor a PNG, JPEG, GIF or WebP`);
  if (bytes.length > MAX_IMAGE_BYTES) return leftOut(`${label} of more than ${MAX_IMAGE_BYTES} bytes`);
  return { type: 'image', mediaType, base64: bytes.toString('base64') };
}

function partOf(given: z.infer<typeof block> | undefined): ContentPart | Promise<ContentPart> {
  switch (given?.type) {
    case undefined:
      return leftOut('content of an unknown form');
    case 'text':
      return textPart(given.text);
    case 'image':
    case 'audio':
      return imageOf(given.data, given.type);
    case 'resource_link':
      return textPart(`[Link: ${given.name ?? 'resource'} at ${given.uri}]`);
    case 'resource': {
      const { uri, text, blob } = given.resource;
      return text === undefined ? imageOf(blob, uri) : textPart(`[${uri}]\n${text}`);
    }
  }
}

/** Most servers give their structured content as text too: as JSON, or as the one value that it wraps. */
function repeats(structured: Record<string, unknown>, text: string): boolean {
  const bare = (json: string): string => json.replace(/\s/g, '');
  const values = Object.values(structured);
  return bare(text).includes(bare(JSON.stringify(structured))) || (values.length === 1 && values[0] === text);
}

export async function readResult(reply: unknown): Promise<ToolResult> {
  const { content: blocks, structuredContent, isError } = result.parse(reply);
  let images = 0;
  const content = (await Promise.all(blocks.map(partOf)))
    .filter((part) => part.type === 'image' || part.text.trim() !== '')
    .map((part) => (part.type === 'image' && ++images > MAX_IMAGES ? leftOut(`image ${images}`) : part));
  // Beside media, structured content tends to be the same bytes again as base64.
  const isText = blocks.every((each) => each?.type === 'text');
  if (structuredContent && isText && !repeats(structuredContent, textOf(content))) {
    content.push(textPart(JSON.stringify(structuredContent)));
  }
  return { content: content.length > 0 ? content : [textPart('[The tool returned nothing.]')], isError };
}
