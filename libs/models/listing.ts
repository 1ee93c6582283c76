import { z } from 'zod';
import type { ModelRef, Price, ProviderConfig } from '../config/config.js';
import { memoized } from '../core/memo.js';
import { withDeadline } from '../core/time.js';
import { MOST_OUTPUT_TOKENS, type Traits, VENDORS } from './catalog.js';

// OpenRouter lists its models with their traits and prices. Without that listing, the other sources stand in.

const TIMEOUT_MS = 5000;

export interface Listed {
  traits: Partial<Traits>;
  price?: Price;
}

const size = z.int().positive().optional().catch(undefined);
const names = z.array(z.string()).optional().catch(undefined);
/** Dollars for one token, as text. A router's is -1. */
const rate = z
  .string()
  .transform((dollars) => Number.parseFloat(dollars) * 1e6)
  .pipe(z.number().nonnegative())
  .optional()
  .catch(undefined);

const Entry = z
  .object({
    id: z.string(),
    context_length: size,
    top_provider: z.object({ context_length: size, max_completion_tokens: size }).nullish(),
    architecture: z.object({ input_modalities: names }).nullish(),
    supported_parameters: names,
    pricing: z.object({ prompt: rate, completion: rate, input_cache_read: rate, input_cache_write: rate }).nullish(),
  })
  .transform(({ id, context_length, top_provider: usual, architecture, supported_parameters, pricing }) => {
    const { prompt: input, completion: output, input_cache_read, input_cache_write } = pricing ?? {};
    const listed: Listed = {
      traits: {
        // The model's own figure is the largest among its hosts, and the usual host may offer less.
        contextTokens: usual?.context_length ?? context_length,
        maxOutputTokens: Math.min(usual?.max_completion_tokens ?? MOST_OUTPUT_TOKENS, MOST_OUTPUT_TOKENS),
        images: architecture?.input_modalities?.includes('image'),
        replySchema: supported_parameters?.includes('structured_outputs'),
      },
      price:
        input === undefined || output === undefined
          ? undefined
          : { input, output, cacheRead: input_cache_read, cacheWrite: input_cache_write },
    };
    return [id, listed] as const;
  });

const Listing = z.object({ data: z.array(Entry.optional().catch(undefined)) });

async function fetchListing(provider: ProviderConfig): Promise<Map<string, Listed>> {
  const client = await (await import('./openai/client.js')).openaiClient(provider);
  const reply = await withDeadline({ timeoutMs: TIMEOUT_MS }, (signal) => client.get('/models', { signal }));
  return new Map(Listing.parse(reply).data.filter((entry) => entry !== undefined));
}

const listingAt = memoized((provider: ProviderConfig) => fetchListing(provider).catch(() => undefined));

export const isOpenRouter = (ref: ModelRef, provider: ProviderConfig | undefined): boolean =>
  ref.provider === 'openrouter' ||
  provider?.dialect === 'openrouter' ||
  /^https:\/\/([\w-]+\.)?openrouter\.ai\//.test(provider?.baseUrl ?? '');

/** What OpenRouter says of one of its models. It is asked once, and not for a router that the catalog lists. */
export async function listingOf(ref: ModelRef, provider: ProviderConfig | undefined): Promise<Listed | undefined> {
  const isRouter = Object.hasOwn(VENDORS.get('openrouter')?.models ?? {}, ref.id);
  if (!provider || provider.api === 'anthropic' || !isOpenRouter(ref, provider) || isRouter) return undefined;
  const listing = await listingAt(provider);
  const variant = listing?.get(ref.id);
  // A variant such as `:nitro` has the traits of its model, but may go to a dearer host.
  const plain = listing?.get(ref.id.replace(/:.*/, ''));
  return variant ?? (plain && { traits: plain.traits });
}
