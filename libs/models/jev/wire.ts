import { APIError, TypeSafeClient } from '@typesafe-ai/sdk';
import { z } from 'zod';
import { providerError } from '../failure.js';
import { ModelError, type Usage } from '../model.js';
import { tokensOfText } from '../tokens.js';
import { type JevReply, type JevRequest, type JevRoute, spareBytes } from './request.js';

/** The longest that any judge is given. The caller's signal is the real deadline. */
const TIMEOUT_MS = 120_000;

const count = z.int().nonnegative();
const billSchema = z.object({
  usage: z.object({
    input_tokens: count,
    output_tokens: count,
    cost: z.number().nonnegative().optional().catch(undefined),
  }),
});

/** A reply that states no usage was still paid for, so it is estimated. */
function usageOf(request: JevRequest, raw: string): Usage {
  const uncached = { cacheReadTokens: 0, cacheWriteTokens: 0 };
  try {
    const { usage } = billSchema.parse(JSON.parse(raw));
    return { ...uncached, inputTokens: usage.input_tokens, outputTokens: usage.output_tokens, usd: usage.cost };
  } catch {
    return { ...uncached, inputTokens: tokensOfText(JSON.stringify(request)), outputTokens: 0 };
  }
}

function rethrow(error: unknown): never {
  if (!(error instanceof APIError)) throw error;
  throw providerError({ error: error.body, status: error.status, headers: error.headers, message: error.message });
}

/** The provider's own `headers` win over the SDK's, as they do for its models. */
function fetchAlong(route: JevRoute, address: string, init: RequestInit = {}): Promise<Response> {
  const url = new URL(address);
  const headers = new Headers(init.headers);
  for (const [name, value] of Object.entries(route.query ?? {})) url.searchParams.set(name, value);
  for (const [name, value] of Object.entries(route.headers ?? {})) headers.set(name, value);
  return fetch(url, { ...init, headers, redirect: 'error' });
}

export function systemOne(route: JevRoute): (request: JevRequest, signal: AbortSignal) => Promise<JevReply> {
  const client = new TypeSafeClient({
    apiKey: route.apiKey,
    // The SDK adds the version itself.
    baseURL: route.baseUrl.replace(/\/v1$/, ''),
    defaultModel: route.id,
    logLevel: 'off',
    retry: { maxRetries: 0 },
    timeout: TIMEOUT_MS,
    fetch: (url, init) => fetchAlong(route, url, init),
  });

  return async (request, signal) => {
    if (spareBytes(request) < 0) throw new ModelError('context_overflow', 'the request is too large to send');
    const raw = await (await client.systemOne(request, { signal }).asResponse().catch(rethrow)).text();
    return { raw, usage: usageOf(request, raw) };
  };
}
