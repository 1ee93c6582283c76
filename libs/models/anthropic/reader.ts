import { z } from 'zod';
import { ModelError, type Usage } from '../model.js';
import { knownTypes } from '../stream.js';
import type { Draft, Reader } from '../wire.js';

const Thinking = z.object({ type: z.literal('thinking'), thinking: z.string(), signature: z.string().default('') });
const Redacted = z.object({ type: z.literal('redacted_thinking'), data: z.string() });

/** The blocks that go back unchanged, empty ones too. */
export const Thought = z.discriminatedUnion('type', [Thinking, Redacted]);

const parseBlock = knownTypes(
  z.discriminatedUnion('type', [
    Thinking,
    Redacted,
    z.object({ type: z.literal('text'), text: z.string() }),
    z.object({
      type: z.literal('tool_use'),
      id: z.string().nullish(),
      name: z.string(),
      input: z.unknown().optional(),
    }),
  ]),
);

const count = z.number().nonnegative().nullish();
const Counts = z.object({
  input_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  output_tokens: count,
});

const piece = z.string().optional();
const parseEvent = knownTypes(
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('message_start'), message: z.object({ usage: Counts.nullish() }) }),
    z.object({ type: z.literal('content_block_start'), index: z.number(), content_block: z.unknown() }),
    z.object({
      type: z.literal('content_block_delta'),
      index: z.number(),
      delta: z.object({ text: piece, thinking: piece, partial_json: piece, signature: piece }),
    }),
    z.object({
      type: z.literal('message_delta'),
      delta: z.object({ stop_reason: z.string().nullish() }),
      usage: Counts.nullish(),
    }),
    z.object({ type: z.literal('message_stop') }),
  ]),
);

const STOPS: ReadonlyMap<string, Draft['stop']> = new Map([
  ['end_turn', 'end'],
  ['stop_sequence', 'end'],
  ['tool_use', 'end'],
  ['pause_turn', 'paused'],
  ['max_tokens', 'length'],
  ['model_context_window_exceeded', 'context_full'],
  ['refusal', 'refusal'],
]);

/** A block as it started, and what has been streamed into it since. */
interface OpenBlock {
  start: NonNullable<ReturnType<typeof parseBlock>>;
  streamed: string;
  signature: string;
}

function partOf({ start, streamed, signature }: OpenBlock): Draft['parts'][number] {
  switch (start.type) {
    case 'text':
      return { type: 'text', text: start.text + streamed };
    case 'tool_use':
      return {
        type: 'tool_call',
        id: start.id ?? '',
        name: start.name,
        arguments: streamed || JSON.stringify(start.input ?? {}),
      };
    case 'thinking':
      return {
        type: 'reasoning',
        data: { ...start, thinking: start.thinking + streamed, signature: signature || start.signature },
      };
    case 'redacted_thinking':
      return { type: 'reasoning', data: start };
  }
}

/** Later counts are totals, and replace earlier ones. */
const updated = (usage: Usage | undefined, counts: z.infer<typeof Counts>): Usage => ({
  inputTokens: counts.input_tokens ?? usage?.inputTokens ?? 0,
  cacheReadTokens: counts.cache_read_input_tokens ?? usage?.cacheReadTokens ?? 0,
  cacheWriteTokens: counts.cache_creation_input_tokens ?? usage?.cacheWriteTokens ?? 0,
  outputTokens: counts.output_tokens ?? usage?.outputTokens ?? 0,
});

export function messagesReader(): Reader {
  const blocks = new Map<number, OpenBlock>();
  let usage: Usage | undefined;
  let reason = '';
  let ended = false;

  return {
    take(json) {
      const event = parseEvent(json);
      switch (event?.type) {
        case 'message_start':
          if (event.message.usage) usage = updated(usage, event.message.usage);
          break;
        case 'content_block_start': {
          const start = parseBlock(event.content_block);
          if (start) blocks.set(event.index, { start, streamed: '', signature: '' });
          break;
        }
        case 'content_block_delta': {
          const block = blocks.get(event.index);
          if (!block) break;
          block.streamed += event.delta.text ?? event.delta.thinking ?? event.delta.partial_json ?? '';
          block.signature = event.delta.signature ?? block.signature;
          break;
        }
        case 'message_delta':
          reason = event.delta.stop_reason ?? reason;
          if (event.usage) usage = updated(usage, event.usage);
          break;
        case 'message_stop':
          ended = true;
      }
    },
    usage: () => usage,
    finish() {
      if (!ended) return undefined;
      const stop = STOPS.get(reason);
      // That covers `schema_enforcement_failed`, whose calls must not run.
      if (!stop) throw new ModelError('bad_reply', `the reply stopped with the reason "${reason}"`);
      return { parts: [...blocks.values()].map(partOf), stop, usage };
    },
  };
}
