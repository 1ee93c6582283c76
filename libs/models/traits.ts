import type { Config, ModelRef, ProviderConfig } from '../config/config.js';
import { baseIdOf, catalogTraits, nameOf, type Traits, VENDORS } from './catalog.js';
import { familyOf } from './families.js';
import { isOpenRouter, listingOf } from './listing.js';
import { lookUp } from './table.js';

/** Where a trait came from, the most trusted first. */
export type TraitSource = 'modelInfo' | 'listing' | 'catalog' | 'table' | 'family' | 'default';

export interface SourcedTraits {
  traits: Traits;
  sources: Record<keyof Traits, TraitSource>;
}

export const TRAITS = ['contextTokens', 'maxOutputTokens', 'images', 'replySchema'] as const;

export const isGuess = (source: TraitSource): boolean => source === 'family' || source === 'default';

const CAUTIOUS: Traits = { contextTokens: 128_000, maxOutputTokens: 8_192, images: false, replySchema: false };

/** The table knows only the size of the context: under the provider that sells the model, or else under its maker. */
async function tableTraits(ref: ModelRef, provider: ProviderConfig | undefined): Promise<Partial<Traits>> {
  const maker = familyOf(ref.id)?.maker;
  const seller = isOpenRouter(ref, provider)
    ? { providerId: 'openrouter' }
    : provider?.baseUrl.startsWith('https:') && { providerApiUrl: provider.baseUrl };
  const sold = seller ? await lookUp(ref.id, seller) : undefined;
  const entry = !sold?.contextTokens && maker ? await lookUp(baseIdOf(ref.id), { providerId: maker }) : sold;
  return { contextTokens: entry?.contextTokens };
}

/** What Agate takes a model to offer, and where it has each trait from. It never rejects. */
export async function traitsOf(ref: ModelRef, config: Pick<Config, 'providers' | 'modelInfo'>): Promise<SourcedTraits> {
  const provider = config.providers[ref.provider];
  // Bedrock refuses a reply schema for some models that take one elsewhere, and the caller checks each reply anyway.
  const onThisCloud = (traits: Traits | undefined): Traits | undefined =>
    traits && provider?.cloud?.kind === 'bedrock' ? { ...traits, replySchema: false } : traits;

  const found: [TraitSource, Partial<Traits> | undefined][] = [['modelInfo', config.modelInfo[nameOf(ref)]]];
  const lacks = (trait: keyof Traits): boolean => found.every(([, given]) => given?.[trait] === undefined);
  if (TRAITS.some(lacks)) found.push(['listing', (await listingOf(ref, provider))?.traits]);
  found.push(['catalog', onThisCloud(catalogTraits(ref.id))]);
  if (lacks('contextTokens')) found.push(['table', await tableTraits(ref, provider)]);
  found.push(['family', onThisCloud(familyOf(ref.id)?.traits)], ['default', VENDORS.get(ref.provider)?.unlisted]);

  function first<Trait extends keyof Traits>(trait: Trait): [Traits[Trait], TraitSource] {
    const [source = 'default', given] = found.find(([, each]) => each?.[trait] !== undefined) ?? [];
    return [given?.[trait] ?? CAUTIOUS[trait], source];
  }
  const [contextTokens, ofContext] = first('contextTokens');
  const [output, ofOutput] = first('maxOutputTokens');
  const [images, ofImages] = first('images');
  const [replySchema, ofSchema] = first('replySchema');
  // A small context must still leave room for the prompt.
  const maxOutputTokens = ofOutput === 'modelInfo' ? output : Math.min(output, Math.ceil(contextTokens / 4));
  return {
    traits: { contextTokens, maxOutputTokens, images, replySchema },
    sources: { contextTokens: ofContext, maxOutputTokens: ofOutput, images: ofImages, replySchema: ofSchema },
  };
}
