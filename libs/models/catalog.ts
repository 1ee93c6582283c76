import type { Config, ModelRef } from '../config/config.js';
import type { ModelInfo } from './model.js';

export interface Traits extends ModelInfo {
  /** Whether the model is known to take a JSON schema for its reply. */
  replySchema: boolean;
}

export interface Vendor {
  main: string;
  second?: string;
  /** Context sizes in tokens, by id. */
  models: Record<string, number>;
  /** What holds for each listed model. */
  listed: Pick<Traits, 'images' | 'replySchema'>;
  /** What is safe to assume of any other model of this vendor. */
  unlisted?: Partial<Traits>;
}

const sized = (contextTokens: number, ...ids: string[]): Record<string, number> =>
  Object.fromEntries(ids.map((id) => [id, contextTokens]));

/** The built-in providers, in the order in which they are tried for a default. */
export const VENDORS: ReadonlyMap<string, Vendor> = new Map([
  [
    'anthropic',
    {
      main: 'claude-opus-5-5',
      second: 'claude-sonnet-5',
      listed: { images: true, replySchema: true },
      unlisted: { contextTokens: 200_000, images: true },
      models: {
        ...sized(1_000_000, 'claude-opus-5-5', 'claude-opus-5', 'claude-sonnet-5-5', 'claude-sonnet-5'),
        ...sized(1_000_000, 'claude-fable-5-1', 'claude-fable-5'),
        ...sized(1_000_000, 'claude-opus-4-8', 'claude-opus-4-7', 'claude-opus-4-6', 'claude-sonnet-4-6'),
        ...sized(200_000, 'claude-opus-4-5', 'claude-sonnet-4-5', 'claude-haiku-4-5'),
        // The SDK names these without a size, so they get the smallest in the family.
        ...sized(200_000, 'claude-opus-5-6', 'claude-sonnet-5-6', 'claude-haiku-5-5', 'claude-fable-5-2'),
        ...sized(200_000, 'claude-mythos-5-2', 'claude-mythos-5-1', 'claude-mythos-5'),
      },
    },
  ],
  [
    'openai',
    {
      main: 'gpt-6-sol',
      listed: { images: true, replySchema: true },
      models: {
        ...sized(1_050_000, 'gpt-6-sol', 'gpt-6-astra', 'gpt-6-luna', 'gpt-5.6-sol', 'gpt-5.6-terra', 'gpt-5.6-luna'),
        ...sized(1_050_000, 'gpt-5.4'),
        ...sized(1_000_000, 'gpt-5.5'),
        ...sized(400_000, 'gpt-5.4-mini', 'gpt-5.4-nano', 'gpt-5.3-codex'),
      },
    },
  ],
  [
    'zai',
    {
      main: 'glm-5.3',
      listed: { images: false, replySchema: false },
      models: {
        ...sized(1_000_000, 'glm-5.3', 'glm-5.3-flash', 'glm-5.2'),
        ...sized(200_000, 'glm-5.3-flashx', 'glm-5.1', 'glm-5', 'glm-4.7', 'glm-4.7-flashx', 'glm-4.7-flash'),
      },
    },
  ],
  [
    'openrouter',
    {
      main: 'openrouter/auto',
      listed: { images: true, replySchema: false },
      // These route each request to another model, so their own advertised size promises nothing.
      models: sized(128_000, 'openrouter/auto', 'openrouter/free'),
    },
  ],
]);

const CAUTIOUS: Traits = { contextTokens: 128_000, maxOutputTokens: 8_192, images: false, replySchema: false };

/** Room for reasoning and a long answer. Several listed models could write more. */
const LISTED_OUTPUT_TOKENS = 32_000;

export const nameOf = ({ provider, id }: ModelRef): string => `${provider}/${id}`;

/** The model of which an id such as `claude-haiku-4-5-20251001` is a dated snapshot. */
export const undated = (id: string): string => id.replace(/-(\d{8}|\d{4}-\d{2}-\d{2})$/, '');

function catalogTraits({ provider, id }: ModelRef): Traits {
  const vendor = VENDORS.get(provider);
  const contextTokens = vendor?.models[undated(id)];
  if (!vendor || typeof contextTokens !== 'number') return { ...CAUTIOUS, ...vendor?.unlisted };
  return { contextTokens, maxOutputTokens: LISTED_OUTPUT_TOKENS, ...vendor.listed };
}

export function traitsOf(ref: ModelRef, modelInfo: Config['modelInfo']): Traits {
  const known = catalogTraits(ref);
  const { contextTokens = known.contextTokens, images = known.images, maxOutputTokens } = modelInfo[nameOf(ref)] ?? {};
  return {
    contextTokens,
    // A context made small by an override must still leave room for the prompt.
    maxOutputTokens: maxOutputTokens ?? Math.min(known.maxOutputTokens, Math.ceil(contextTokens / 4)),
    images,
    replySchema: known.replySchema,
  };
}
