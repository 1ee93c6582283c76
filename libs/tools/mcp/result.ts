import { z } from 'zod';
import { type ContentPart, textOf, textPart } from '../../core/messages.js';
import { mapYielding } from '../../core/yielding.js';
import { type Reader, withReader } from '../../documents/read.js';
import { type Source, UnreadableDocument } from '../../documents/reading.js';
import { STORED_CHARACTERS } from '../long-result.js';
import type { ToolResult } from '../tool.js';

export const MAX_IMAGES = 8;

const block = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.enum(['image', 'audio']), data: z.string() }),
  z.object({ type: z.literal('resource_link'), uri: z.string(), name: z.string().optional() }),
  z.object({
    type: z.literal('resource'),
    resource: z.object({
      uri: z.string(),
      mimeType: z.string().optional().catch(undefined),
      text: z.string().optional(),
      blob: z.string().default(''),
    }),
  }),
]);

/** The tool has run by now, so no oddity of its result may become an error. */
const result = z.object({
  content: z.array(block.optional().catch(undefined)).catch([undefined]).default([]),
  structuredContent: z.record(z.string(), z.unknown()).optional().catch(undefined),
  isError: z.boolean().catch(false),
});

const leftOut = (what: string): ContentPart => textPart(`[Left out: ${what}.]`);

async function readBlob(reader: Reader, base64: string, label: string, source: Source = {}): Promise<ContentPart[]> {
  const data = Buffer.from(base64, 'base64');
  try {
    return (await reader.read(data, { ...source, maxCharacters: STORED_CHARACTERS })).parts;
  } catch (error) {
    const why = error instanceof UnreadableDocument ? error.message : 'There was no time to read it.';
    return [textPart(`[Left out: ${label}, of ${data.length} bytes. ${why}]`)];
  }
}

async function partsOf(reader: Reader, given: z.infer<typeof block> | undefined): Promise<ContentPart[]> {
  switch (given?.type) {
    case undefined:
      return [leftOut('content of an unknown form')];
    case 'text':
      return [textPart(given.text)];
    case 'image':
      return readBlob(reader, given.data, 'image');
    case 'audio':
      return [leftOut('audio')];
    case 'resource_link':
      return [textPart(`[Link: ${given.name ?? 'resource'} at ${given.uri}]`)];
    case 'resource': {
      const { uri, mimeType, text, blob } = given.resource;
      if (text !== undefined) return [textPart(`[${uri}]\n${text}`)];
      return [
        textPart(`[${uri}]`),
        ...(await readBlob(reader, blob, 'this file', { name: uri, contentType: mimeType })),
      ];
    }
  }
}

const PIECES = /[\s\S]{1,65536}/g;

const withoutSpace = async (json: string): Promise<string> =>
  (await mapYielding(json.matchAll(PIECES), ([piece]) => piece.replace(/\s+/g, ''))).join('');

/** Most servers give their structured content as text too: as JSON, or as the one value that it wraps. */
async function repeats(structured: Record<string, unknown>, text: string): Promise<boolean> {
  const values = Object.values(structured);
  if (values.length === 1 && values[0] === text) return true;
  return (await withoutSpace(text)).includes(await withoutSpace(JSON.stringify(structured)));
}

export async function readResult(reply: unknown, signal: AbortSignal): Promise<ToolResult> {
  const { content: blocks, structuredContent, isError } = result.parse(reply);
  const parts: ContentPart[] = [];
  await withReader(signal, async (reader) => {
    for (const each of blocks) parts.push(...(await partsOf(reader, each)));
  });
  let images = 0;
  const content = parts
    .filter((part) => part.type === 'image' || part.text.trim() !== '')
    .map((part) => (part.type === 'image' && ++images > MAX_IMAGES ? leftOut(`image ${images}`) : part));
  // Beside media, structured content tends to be the same bytes again as base64.
  const isText = blocks.every((each) => each?.type === 'text');
  if (structuredContent && isText && !(await repeats(structuredContent, textOf(content)))) {
    content.push(textPart(JSON.stringify(structuredContent)));
  }
  return { content: content.length > 0 ? content : [textPart('[The tool returned nothing.]')], isError };
}
