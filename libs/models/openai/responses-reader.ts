import { z } from 'zod';
import { providerError } from '../failure.js';
import { knownTypes } from '../stream.js';
import type { Draft, Reader } from '../wire.js';
import { OpenAiUsage } from './usage.js';

const Reasoning = z.object({
  type: z.literal('reasoning'),
  id: z.string(),
  summary: z.array(z.object({ type: z.literal('summary_text'), text: z.string() })).default([]),
  encrypted_content: z.string().nullable().default(null),
});

const Phase = z.enum(['commentary', 'final_answer']).nullable().catch(null);

/** A reasoning item, or a label that holds the id and phase of the text or call which comes next. */
export const Replayed = z.discriminatedUnion('type', [
  Reasoning,
  z.object({ type: z.literal('label'), id: z.string().nullable(), phase: Phase }),
]);

const optionalText = z.string().nullish();
const parseItem = knownTypes(
  z.discriminatedUnion('type', [
    Reasoning,
    z.object({
      type: z.literal('message'),
      id: optionalText,
      phase: Phase,
      content: z.array(z.object({ type: z.string(), text: optionalText })),
    }),
    z.object({
      type: z.literal('function_call'),
      id: optionalText,
      call_id: optionalText,
      name: z.string(),
      arguments: z.string(),
      status: optionalText,
    }),
  ]),
);
type Item = NonNullable<ReturnType<typeof parseItem>>;

const Ending = z.object({
  status: optionalText,
  error: z.unknown().optional(),
  output: z.array(z.unknown()).nullish(),
  incomplete_details: z.object({ reason: optionalText }).nullish(),
  usage: OpenAiUsage.nullish(),
});

const parseEvent = knownTypes(
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('response.output_item.done'), item: z.unknown() }),
    z.object({ type: z.literal(['response.completed', 'response.incomplete']), response: Ending }),
    z.object({ type: z.literal('response.failed'), response: z.object({ error: z.unknown().optional() }) }),
  ]),
);

function partsOf(items: Item[]): Draft['parts'] {
  const parts: Draft['parts'] = [];
  let reasoned = false;
  for (const item of items) {
    if (item.type === 'reasoning') {
      // Nothing is stored at the provider, so an item without its content could not be sent back.
      reasoned = Boolean(item.encrypted_content);
      if (reasoned) parts.push({ type: 'reasoning', data: item });
      continue;
    }
    const part: Draft['parts'][number] =
      item.type === 'message'
        ? { type: 'text', text: item.content.map((piece) => piece.text ?? '').join('') }
        : { type: 'tool_call', id: item.call_id ?? '', name: item.name, arguments: item.arguments };
    if (part.type === 'text' && part.text.trim() === '') continue;
    // The API refuses an item's id without the reasoning that led to it.
    const id = (reasoned && item.id) || null;
    const phase = item.type === 'message' ? item.phase : null;
    if (id || phase) parts.push({ type: 'reasoning', data: { type: 'label', id, phase } });
    parts.push(part);
  }
  return parts;
}

function stopOf(items: Item[], incompleteBecause: string | undefined): Draft['stop'] {
  const refused = items.some((item) => item.type === 'message' && item.content.some(({ type }) => type === 'refusal'));
  if (refused || incompleteBecause === 'content_filter') return 'refusal';
  const cutCall = items.some((item) => item.type === 'function_call' && item.status === 'incomplete');
  return cutCall || incompleteBecause !== undefined ? 'length' : 'end';
}

/** Reads finished items only: the deltas repeat them, and `.added` may lack the encrypted reasoning. */
export function responsesReader(): Reader {
  const done: unknown[] = [];
  let draft: Draft | undefined;

  return {
    take(json) {
      const event = parseEvent(json);
      if (!event) return;
      if (event.type === 'response.failed') throw providerError({ error: event.response.error });
      if (event.type === 'response.output_item.done') {
        done.push(event.item);
        return;
      }
      const { status, error, output, incomplete_details, usage } = event.response;
      // An item that was cut short may appear only in the closing event.
      const items = [...done, ...(output ?? []).slice(done.length)].flatMap((item) => parseItem(item) ?? []);
      // Some servers close with `response.completed` whatever the status.
      if (status === 'failed') throw providerError({ error });
      const incomplete = event.type === 'response.incomplete' || status === 'incomplete';
      const because = incomplete ? (incomplete_details?.reason ?? '') : undefined;
      draft = { parts: partsOf(items), stop: stopOf(items, because), usage: usage ?? undefined };
    },
    finish: () => draft,
  };
}
