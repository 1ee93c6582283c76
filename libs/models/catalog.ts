import type { ModelRef } from '../config/config.js';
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

/** Room for reasoning and a long answer. Many models could write more, and every call reserves all of it. */
export const MOST_OUTPUT_TOKENS = 32_000;

export const nameOf = ({ provider, id }: ModelRef): string => `${provider}/${id}`;

/** An id as its maker writes it, without what clouds, gateways and dated snapshots add. */
export function baseIdOf(id: string): string {
  const base = id
    .slice(id.lastIndexOf('/') + 1) // anthropic/claude-sonnet-5, and ARNs
    .toLowerCase()
    .replace(/^([a-z-]+\.)?(anthropic|openai)\./, '') // us.anthropic.claude-sonnet-5
    .replace(/[@:].*/, '') // claude-haiku-4-5@20251001, glm-5.3:free
    .replace(/^(claude-.*)-v\d+$/, '$1')
    .replace(/-(\d{8}|\d{4}-\d{2}-\d{2})$/, '');
  return base.startsWith('claude-') ? base.replaceAll('.', '-') : base;
}

/** What the catalog says of an id, under whichever provider. */
export function catalogTraits(id: string): Traits | undefined {
  for (const { models, listed } of VENDORS.values()) {
    const contextTokens = models[id] ?? models[baseIdOf(id)];
    if (typeof contextTokens === 'number') return { contextTokens, maxOutputTokens: MOST_OUTPUT_TOKENS, ...listed };
  }
  return undefined;
}
