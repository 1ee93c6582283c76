import type { ModelPrice } from '@pydantic/genai-prices';
import type { ModelRef, Price } from '../config/config.js';
import { undated } from './catalog.js';
import type { Usage } from './model.js';

/** The cost of one call in US dollars. */
export type Pricer = (usage: Usage) => number;

/** The table is large, so it is loaded only for an id that it could hold. OpenRouter reports each call's cost itself. */
const LISTED_IDS: ReadonlyMap<string, RegExp> = new Map([
  ['anthropic', /^claude-/],
  ['openai', /^(gpt-|chatgpt-|codex-|o\d)/],
  ['zai', /^glm-/i],
]);

function costOf(usage: Usage, { input, output, cacheRead = input, cacheWrite = input }: Price): number {
  const prompt = usage.inputTokens * input + usage.cacheReadTokens * cacheRead + usage.cacheWriteTokens * cacheWrite;
  return (prompt + usage.outputTokens * output) / 1e6;
}

/** Once a prompt passes a tier's start, that tier's rate holds for the whole call. */
function rateAt(rate: ModelPrice[string], promptTokens: number): number | undefined {
  if (typeof rate !== 'object') return rate;
  return rate.tiers.findLast((tier) => promptTokens > tier.start)?.price ?? rate.base;
}

async function listedRates({ provider, id }: ModelRef): Promise<ModelPrice | undefined> {
  if (!LISTED_IDS.get(provider)?.test(id)) return undefined;
  const { calcPrice } = await import('@pydantic/genai-prices');
  const found = calcPrice({}, id, { providerId: provider });
  // The table matches by prefix too, and would price a new model as an older one.
  const isExact = [id, undated(id)].some((name) => name.toLowerCase() === found?.model.id.toLowerCase());
  return isExact ? found?.model_price : undefined;
}

/** The operator's price, or else the one in the bundled table, or else none. */
export async function pricerOf(ref: ModelRef, override: Price | undefined): Promise<Pricer | undefined> {
  if (override) return (usage) => costOf(usage, override);
  const rates = await listedRates(ref);
  if (rates?.input_mtok === undefined || rates.output_mtok === undefined) return undefined;
  return (usage) => {
    const promptTokens = usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
    const [input = 0, output = 0, cacheRead, cacheWrite] = ['input', 'output', 'cache_read', 'cache_write'].map(
      (unit) => rateAt(rates[`${unit}_mtok`], promptTokens),
    );
    return costOf(usage, { input, output, cacheRead, cacheWrite });
  };
}
