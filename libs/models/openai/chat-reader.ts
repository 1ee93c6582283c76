import { z } from 'zod';
import type { JsonObject } from '../../core/json.js';
import { providerError } from '../failure.js';
import type { Usage } from '../model.js';
import { parseEvent } from '../stream.js';
import type { Draft, Reader } from '../wire.js';
import { CallFragment, collectCalls } from './chat-calls.js';
import { OpenAiUsage } from './usage.js';

const piece = z.string().nullish();
const Details = z.array(z.record(z.string(), z.json()));

/** The fields of an assistant message that carry reasoning: Z.ai's and local servers', and OpenRouter's. */
export const ChatReasoning = z.object({
  reasoning_content: z.string().optional(),
  reasoning_details: Details.optional(),
});

const Delta = z.object({
  content: piece,
  refusal: piece,
  reasoning_content: piece,
  reasoning_details: Details.nullish(),
  tool_calls: z.array(CallFragment).nullish(),
});
const Chunk = z.object({
  choices: z.array(z.object({ delta: Delta.nullish(), finish_reason: piece, error: z.unknown().optional() })).nullish(),
  usage: OpenAiUsage.nullish(),
});

/** Any other reason is a local server's word for a natural end. */
const STOPS: ReadonlyMap<string, Draft['stop'] | 'failed'> = new Map([
  ['length', 'length'],
  ['max_tokens', 'length'],
  ['model_length', 'context_full'],
  ['model_context_window_exceeded', 'context_full'],
  ['content_filter', 'refusal'],
  ['sensitive', 'refusal'],
  ['error', 'failed'],
  ['network_error', 'failed'],
  ['abort', 'failed'],
  ['insufficient_system_resource', 'failed'],
]);

/** OpenRouter streams a block of reasoning in pieces, with its signature last. It goes back whole. */
function addDetail(details: JsonObject[], next: JsonObject): void {
  const last = details.at(-1);
  const field = next.type === 'reasoning.text' ? 'text' : next.type === 'reasoning.summary' ? 'summary' : undefined;
  if (!last || !field || last.type !== next.type || last.index !== next.index || last.signature) {
    details.push(next);
    return;
  }
  const joined = `${last[field] ?? ''}${next[field] ?? ''}`;
  for (const [key, value] of Object.entries(next)) last[key] ||= value;
  last[field] = joined;
}

export function chatReader(): Reader {
  const collector = collectCalls();
  const details: JsonObject[] = [];
  let text = '';
  let thought = '';
  let refused = false;
  let stop: Draft['stop'] | undefined;
  let usage: Usage | undefined;

  return {
    take(json) {
      const chunk = parseEvent(Chunk, json);
      const { delta, finish_reason, error } = chunk.choices?.[0] ?? {};
      const finished = finish_reason ? (STOPS.get(finish_reason) ?? 'end') : undefined;
      if (error || finished === 'failed') throw providerError({ error, message: `finished with ${finish_reason}` });
      stop ??= finished;
      usage = chunk.usage ?? usage;
      text += delta?.content ?? '';
      thought += delta?.reasoning_content ?? '';
      refused ||= Boolean(delta?.refusal);
      for (const detail of delta?.reasoning_details ?? []) addDetail(details, detail);
      for (const fragment of delta?.tool_calls ?? []) collector.add(fragment);
    },
    finish() {
      if (!stop) return undefined;
      const data: JsonObject = {};
      if (thought) data.reasoning_content = thought;
      if (details.length > 0) data.reasoning_details = details;
      const reasoning: Draft['parts'] = thought || details.length > 0 ? [{ type: 'reasoning', data }] : [];
      return {
        parts: [...reasoning, { type: 'text', text }, ...collector.calls],
        stop: refused ? 'refusal' : stop,
        usage,
      };
    },
  };
}
