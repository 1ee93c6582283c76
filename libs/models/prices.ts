import type { ModelPrice } from '@pydantic/genai-prices';
import type { Cloud, ModelRef, Price, ProviderConfig } from '../config/config.js';
import { AUDIO_TOKENS_PER_MINUTE } from './audio.js';
import { baseIdOf } from './catalog.js';
import { isOpenRouter, listingOf } from './listing.js';
import type { Usage } from './model.js';
import { lookUp } from './table.js';

/** The cost of one call in US dollars. */
export type Pricer = (usage: Usage) => number;

/** The table is large, so it is loaded only for an id that it could hold. */
const LISTED_IDS: ReadonlyMap<string, RegExp> = new Map([
  ['anthropic', /^claude-/],
  ['openai', /^(gpt-|chatgpt-|codex-|whisper-|o\d)/],
  ['zai', /^glm-/i],
]);

/** The table's names for the clouds. */
const CLOUD_SELLERS: Record<Cloud['kind'], string> = {
  bedrock: 'aws',
  vertex: 'google',
  foundry: 'azure',
  azure: 'azure',
};

/** What is reserved on OpenRouter for a router, or for a model whose price nothing lists. Few models cost more. */
const ASSUMED_ON_OPENROUTER: Price = { input: 5, output: 25 };

function costOf(usage: Usage, { input, output, cacheRead = input, cacheWrite = input }: Price): number {
  const prompt = usage.inputTokens * input + usage.cacheReadTokens * cacheRead + usage.cacheWriteTokens * cacheWrite;
  return (prompt + usage.outputTokens * output) / 1e6;
}

/** Once a prompt passes a tier's start, that tier's rate holds for the whole call. */
function rateAt(rate: ModelPrice[string], promptTokens: number): number | undefined {
  if (typeof rate !== 'object') return rate;
  return rate.tiers.findLast((tier) => promptTokens > tier.start)?.price ?? rate.base;
}

function pricerOfRates(rates: ModelPrice = {}): Pricer | undefined {
  const perAudioHour = rateAt(rates.input_audio_hours, 0);
  if (perAudioHour !== undefined)
    return ({ inputTokens }) => (inputTokens / AUDIO_TOKENS_PER_MINUTE / 60) * perAudioHour;
  if (rates.input_mtok === undefined || rates.output_mtok === undefined) return undefined;
  return (usage) => {
    const promptTokens = usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
    const [input = 0, output = 0, cacheRead, cacheWrite] = ['input', 'output', 'cache_read', 'cache_write'].map(
      (unit) => rateAt(rates[`${unit}_mtok`], promptTokens),
    );
    return costOf(usage, { input, output, cacheRead, cacheWrite });
  };
}

/** A server of the operator's own sets its own prices, whatever its models are called. */
async function tableRates(ref: ModelRef, provider: ProviderConfig | undefined): Promise<ModelPrice | undefined> {
  const cloud = provider?.cloud?.kind;
  if (!cloud && !LISTED_IDS.get(ref.provider)?.test(ref.id)) return undefined;
  // On Bedrock the price depends on the id's prefix, such as `global.`, which an ARN holds in its last part.
  const id = cloud === 'bedrock' ? ref.id.replace(/.*\//, '') : cloud ? baseIdOf(ref.id) : ref.id;
  const rates = (await lookUp(id, { providerId: cloud ? CLOUD_SELLERS[cloud] : ref.provider }))?.rates;
  // All the input of a transcriber is audio.
  return /transcribe/.test(id) && rates?.input_audio_mtok ? { ...rates, input_mtok: rates.input_audio_mtok } : rates;
}

/**
 * OpenRouter reports each call's cost, so this price is only for reservations and for calls that are cut off. A free
 * model has none, and so stays under the limits in tokens.
 */
async function openRouterPricer(ref: ModelRef, provider: ProviderConfig | undefined): Promise<Pricer | undefined> {
  if (/[:/]free$/.test(ref.id)) return undefined;
  const listed = (await listingOf(ref, provider))?.price;
  if (listed?.input === 0 && listed.output === 0) return undefined;
  // The listing is the more recent, but only the table knows what a long prompt costs.
  const ofTable = pricerOfRates((await lookUp(ref.id, { providerId: 'openrouter' }))?.rates);
  if (listed) return (usage) => Math.max(costOf(usage, listed), ofTable?.(usage) ?? 0);
  return ofTable ?? ((usage) => costOf(usage, ASSUMED_ON_OPENROUTER));
}

/** The operator's price, or else the provider's, as far as it is known. */
export async function pricerOf(
  ref: ModelRef,
  override: Price | undefined,
  provider?: ProviderConfig,
): Promise<Pricer | undefined> {
  if (override) return (usage) => costOf(usage, override);
  if (isOpenRouter(ref, provider)) return openRouterPricer(ref, provider);
  return pricerOfRates(await tableRates(ref, provider));
}
