import { z } from 'zod';
import type { Usage } from '../model.js';

const count = z.number().nonnegative().nullish();
const Cache = z.object({ cached_tokens: count, cache_write_tokens: count }).nullish();

/** Both APIs' counts, under each server's names. Their input count includes the cached tokens. `cost` is OpenRouter's. */
export const OpenAiUsage = z
  .object({
    input_tokens: count,
    prompt_tokens: count,
    output_tokens: count,
    completion_tokens: count,
    total_tokens: count,
    prompt_cache_hit_tokens: count,
    num_cached_tokens: count,
    input_tokens_details: Cache,
    prompt_tokens_details: Cache,
    cost: count.catch(undefined),
    is_byok: z.boolean().nullish(),
    cost_details: z.object({ upstream_inference_cost: count }).nullish(),
  })
  .transform((counts): Usage => {
    const cache = counts.input_tokens_details ?? counts.prompt_tokens_details;
    const cacheReadTokens = cache?.cached_tokens ?? counts.prompt_cache_hit_tokens ?? counts.num_cached_tokens ?? 0;
    const cacheWriteTokens = cache?.cache_write_tokens ?? 0;
    const promptTokens = counts.prompt_tokens ?? counts.input_tokens;
    // Gemini bills reasoning as output, but counts it only in the total.
    const beyondPrompt = promptTokens ? (counts.total_tokens ?? 0) - promptTokens : 0;
    // With the operator's own key behind OpenRouter, `cost` is only OpenRouter's fee.
    const upstreamUsd = counts.is_byok ? (counts.cost_details?.upstream_inference_cost ?? 0) : 0;
    return {
      inputTokens: Math.max(0, (promptTokens ?? 0) - cacheReadTokens - cacheWriteTokens),
      cacheReadTokens,
      cacheWriteTokens,
      outputTokens: Math.max(counts.completion_tokens ?? counts.output_tokens ?? 0, beyondPrompt),
      ...(typeof counts.cost === 'number' && { usd: counts.cost + upstreamUsd }),
    };
  });
