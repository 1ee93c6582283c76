import { z } from 'zod';
import type { JsonObject } from '../../core/json.js';
import { providerError } from '../failure.js';
import type { Usage } from '../model.js';
import { parseEvent } from '../stream.js';
import { splitThinking } from '../think-tags.js';
import type { Draft, Reader } from '../wire.js';
import { CallFragment, collectCalls } from './chat-calls.js';
import { OpenAiUsage } from './usage.js';

const piece = z.string().nullish();
const Details = z.array(z.record(z.string(), z.json()));

/** A reply's reasoning as it is stored. Its form says how it goes back. */
export const ChatReasoning = z.object({
  /** These three are fields of the assistant's message. */
  reasoning_content: z.string().optional(),
  reasoning: z.string().optional(),
  reasoning_details: Details.optional(),
  /** Mistral's, which is a chunk of the content. */
  thinking: z.string().optional(),
  /** The `extra_content` of each tool call, by position, since a server may give calls no ids. */
  call_extras: z.array(z.record(z.string(), z.json()).nullable()).optional(),
  /** What stood in the text between tags. It never goes back, as chat templates expect. */
  inline: z.string().optional(),
});
export type ChatReasoning = z.infer<typeof ChatReasoning>;

const ContentChunk = z.object({
  type: piece,
  text: piece,
  thinking: z
    .union([
      z.string(),
      z.array(z.object({ text: piece })).transform((parts) => parts.map(({ text }) => text).join('')),
    ])
    .nullish(),
});
const Delta = z.object({
  content: z.union([z.string(), z.array(ContentChunk)]).nullish(),
  refusal: piece,
  reasoning_content: piece,
  reasoning: piece.catch(undefined),
  reasoning_details: Details.nullish(),
  extra_content: z.object({ google: z.object({ thought: z.boolean().nullish() }).nullish() }).nullish(),
  tool_calls: z.array(CallFragment).nullish(),
});
const Chunk = z.object({
  object: piece,
  choices: z.array(z.object({ delta: Delta.nullish(), finish_reason: piece, error: z.unknown().optional() })).nullish(),
  usage: OpenAiUsage.nullish(),
  x_groq: z.object({ usage: OpenAiUsage.nullish(), error: z.unknown().optional() }).nullish(),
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
  ['function_call_filter', 'failed'],
  ['malformed_function_call', 'failed'],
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

/** Gemini adds its own word after a colon, as in `content_filter: SAFETY`. */
const stopOf = (reason: string): Draft['stop'] | 'failed' =>
  STOPS.get(reason.replace(/:.*/s, '').toLowerCase()) ?? 'end';

/** What the replies of one model have shown so far. */
export interface ReplyHabits {
  /** Its reasoning has no opening tag. A reply that is cut off before the closing tag is then all reasoning. */
  unopenedThinking?: boolean;
}

export function chatReader(model: string, habits: ReplyHabits): Reader {
  const collector = collectCalls();
  const details: JsonObject[] = [];
  const thoughts = { reasoning_content: '', reasoning: '', thinking: '', inline: '' };
  let text = '';
  let refused = false;
  let stop: Draft['stop'] | undefined;
  let usage: Usage | undefined;

  function takeDelta(delta: z.infer<typeof Delta>): void {
    const { content } = delta;
    for (const chunk of typeof content === 'string' ? [{ text: content }] : (content ?? [])) {
      const { type = 'text', text: said, thinking }: z.infer<typeof ContentChunk> = chunk;
      thoughts.thinking += thinking ?? '';
      if (type === 'text' && !delta.extra_content?.google?.thought) text += said ?? '';
      else thoughts.inline += said ?? '';
    }
    thoughts.reasoning_content += delta.reasoning_content ?? '';
    thoughts.reasoning += delta.reasoning ?? '';
    refused ||= Boolean(delta.refusal);
    for (const detail of delta.reasoning_details ?? []) addDetail(details, detail);
    for (const fragment of delta.tool_calls ?? []) collector.add(fragment);
  }

  function answerAndThought(): { answer: string; thought: string } {
    const isCut = stop !== 'end';
    const separated = details.length > 0 || Object.values(thoughts).some(Boolean);
    const split = splitThinking(text, { unfinished: isCut || collector.calls.length > 0, separated, model });
    if (separated) return split;
    if (!isCut && text) habits.unopenedThinking = split.unopened;
    return isCut && habits.unopenedThinking && split.answer === text ? { answer: '', thought: text } : split;
  }

  function reasoningParts(inline: string): Draft['parts'] {
    const { calls, extras } = collector;
    // OpenRouter and vLLM repeat in `reasoning` what another field holds.
    const reasoning = details.length > 0 || thoughts.reasoning_content ? '' : thoughts.reasoning;
    const texts = Object.entries({ ...thoughts, reasoning, inline: (thoughts.inline + inline).trim() });
    const data: JsonObject = Object.fromEntries(texts.filter(([, thought]) => thought));
    if (details.length > 0) data.reasoning_details = details;
    if (extras.size > 0) data.call_extras = calls.map((call) => extras.get(call) ?? null);
    return Object.keys(data).length > 0 ? [{ type: 'reasoning', data }] : [];
  }

  return {
    take(json) {
      if (Array.isArray(json)) throw providerError({ error: json });
      const chunk = parseEvent(Chunk, json);
      if (chunk.object === 'error') throw providerError({ error: json });
      const { delta, finish_reason, error = chunk.x_groq?.error } = chunk.choices?.[0] ?? {};
      const finished = finish_reason ? stopOf(finish_reason) : undefined;
      if (error || finished === 'failed') throw providerError({ error, message: `finished with ${finish_reason}` });
      stop ??= finished;
      usage = chunk.usage ?? chunk.x_groq?.usage ?? usage;
      if (delta) takeDelta(delta);
    },
    usage: () => usage,
    finish() {
      if (!stop) return undefined;
      const { answer, thought } = answerAndThought();
      return {
        parts: [...reasoningParts(thought), { type: 'text', text: answer }, ...collector.calls],
        stop: refused ? 'refusal' : stop,
        usage,
      };
    },
  };
}
