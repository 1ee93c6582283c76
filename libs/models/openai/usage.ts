import { z } from 'zod';
import type { Usage } from '../model.js';

const count = z.number().nonnegative().nullish();
const Cache = z.object({ cached_tokens: count, cache_write_tokens: count }).nullish();

/** Both APIs' counts, under either's names. Their input count includes the cached tokens. `cost` is OpenRouter's. */
export const OpenAiUsage = z
  .object({
    input_tokens: count,
    prompt_tokens: count,
    output_tokens: count,
    completion_tokens: count,
    input_tokens_details: Cache,
    prompt_tokens_details: Cache,
    cost: count.catch(undefined),
    is_byok: z.boolean().nullish(),
    cost_details: z.object({ upstream_inference_cost: count }).nullish(),
  })
  .transform((counts): Usage => {
    const cache = counts.input_tokens_details ?? counts.prompt_tokens_details;
    const cacheReadTokens = cache?.cached_tokens ?? 0;
    const cacheWriteTokens = cache?.cache_write_tokens ?? 0;
    // With the operator's own key behind OpenRouter, `cost` is only OpenRouter's fee.
    const upstreamUsd = counts.is_byok ? (counts.cost_details?.upstream_inference_cost ?? 0) : 0;
    return {
      inputTokens: Math.max(0, (counts.prompt_tokens ?? counts.input_tokens ?? 0) - cacheReadTokens - cacheWriteTokens),
      cacheReadTokens,
      cacheWriteTokens,
      outputTokens: counts.completion_tokens ?? counts.output_tokens ?? 0,
      ...(typeof counts.cost === 'number' && { usd: counts.cost + upstreamUsd }),
    };
  });
