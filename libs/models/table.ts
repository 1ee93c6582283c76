import type { MatchLogic, ModelPrice, PriceOptions } from '@pydantic/genai-prices';
import { baseIdOf } from './catalog.js';

/** What the `@pydantic/genai-prices` table holds on one model. */
export interface TableEntry {
  contextTokens?: number;
  rates: ModelPrice;
}

const aliasesIn = (match: MatchLogic): string[] =>
  'equals' in match ? [match.equals] : 'or' in match ? match.or.flatMap(aliasesIn) : [];

/** The table takes a megabyte, so it is loaded by the first lookup. */
export async function lookUp(
  id: string,
  seller: Pick<PriceOptions, 'providerId' | 'providerApiUrl'>,
): Promise<TableEntry | undefined> {
  const { calcPrice } = await import('@pydantic/genai-prices');
  const found = calcPrice({}, id, seller);
  if (!found) return undefined;
  const { model, model_price: rates } = found;
  // The table matches by prefix too, and would take a new model for an older one.
  const isExact = baseIdOf(model.id) === baseIdOf(id) || aliasesIn(model.match).includes(id);
  return isExact ? { contextTokens: model.context_window, rates } : undefined;
}
