import { createParser } from 'eventsource-parser';
import { z } from 'zod';
import { parseJson } from './arguments.js';
import { providerError } from './failure.js';
import { type Metering, ModelError } from './model.js';
import type { Draft, Reader } from './wire.js';

/** A reply of 128,000 tokens, streamed one token to an event, takes about 40 MB. */
const MAX_STREAM_BYTES = 64 * 2 ** 20;
const OPENING_LENGTH = 16_384;

function throwIfFault(json: unknown): void {
  if (typeof json !== 'object' || json === null) return;
  if (('error' in json && json.error) || ('type' in json && json.type === 'error'))
    throw providerError({ error: json });
}

/** The fields in which the three APIs stream text, reasoning and the arguments of calls. */
const TEXT_FIELDS = new Set([
  'delta',
  'text',
  'content',
  'thinking',
  'reasoning',
  'reasoning_content',
  'partial_json',
  'arguments',
]);
/** The fields that lead to those. The others, such as `item` and `reasoning_details`, repeat what they hold. */
const OUTER_FIELDS = new Set(['choices', 'tool_calls', 'function']);

/** How many bytes an event adds to what the model has written. */
function textBytesIn(value: unknown, field?: string): number {
  if (typeof value === 'string') return field && TEXT_FIELDS.has(field) ? Buffer.byteLength(value) : 0;
  if (typeof value !== 'object' || value === null) return 0;
  if (Array.isArray(value)) return value.reduce((sum: number, each) => sum + textBytesIn(each, field), 0);
  let bytes = 0;
  for (const [key, inner] of Object.entries(value)) {
    const isRead = field ? TEXT_FIELDS.has(key) || OUTER_FIELDS.has(key) : key === 'delta' || key === 'choices';
    if (isRead) bytes += textBytesIn(inner, key);
  }
  return bytes;
}

/** Checks one event against the shape that an adapter relies on. */
export function parseEvent<T>(schema: z.ZodType<T>, event: unknown): T {
  const parsed = schema.safeParse(event);
  if (parsed.success) return parsed.data;
  throw new ModelError('bad_reply', `unexpected event in the stream: ${z.prettifyError(parsed.error)}`);
}

const Typed = z.object({ type: z.string() });

/** Like `parseEvent`, but gives nothing for a type that the union does not list, since APIs add new ones unannounced. */
export function knownTypes<T>(
  union: z.ZodType<T> & { options: readonly { shape: { type: z.ZodLiteral<string> } }[] },
): (event: unknown) => T | undefined {
  const known = new Set(union.options.flatMap((option) => [...option.shape.type.values]));
  return (event) => (known.has(parseEvent(Typed, event).type) ? parseEvent(union, event) : undefined);
}

/**
 * Feeds a response's server-sent events to `reader`. The SDKs' own readers hide keep-alives, take an error sent as plain
 * JSON for an empty stream, and complete cut-off arguments by guessing, so all three APIs are read here.
 */
export async function readStream(
  response: Response,
  reader: Reader,
  heard: () => void,
  metering: Metering = {},
): Promise<Draft> {
  let events = 0;
  let textBytes = 0;
  const parser = createParser({
    onEvent({ data }) {
      if (data === '' || data === '[DONE]') return;
      const event = parseJson(data);
      if (event === undefined) throw new ModelError('bad_reply', 'an event in the stream is not JSON');
      events++;
      throwIfFault(event);
      reader.take(event);
      textBytes += textBytesIn(event);
      metering.arrived = { usage: reader.usage?.(), textBytes };
    },
  });

  const decoder = new TextDecoder();
  let bytes = 0;
  let opening = '';
  for await (const chunk of response.body ?? []) {
    heard();
    bytes += chunk.length;
    if (bytes > MAX_STREAM_BYTES) throw new ModelError('bad_reply', `the reply passed ${MAX_STREAM_BYTES} bytes`);
    const text = decoder.decode(chunk, { stream: true });
    if (events === 0 && opening.length < OPENING_LENGTH) opening += text;
    parser.feed(text);
  }

  const draft = reader.finish();
  if (draft) return draft;
  if (events > 0) throw new ModelError('bad_reply', 'the stream ended before the reply did');
  throwIfFault(parseJson(opening));
  const type = response.headers.get('content-type') ?? 'no content type';
  throw new ModelError('bad_reply', `the reply (${type}) holds no events; check the provider's baseUrl and api`);
}
