import type { Config, ModelRef, ProviderConfig } from '../config/config.js';
import { isMapping } from '../config/fields.js';
import { OperatorError } from '../core/errors.js';
import type { Json } from '../core/json.js';
import { nameOf } from './catalog.js';

/** The model's provider, with a key if it needs one. */
export function providerOf(ref: ModelRef, providers: Config['providers']): ProviderConfig {
  const provider = Object.hasOwn(providers, ref.provider) ? providers[ref.provider] : undefined;
  if (!provider) {
    const known = Object.keys(providers).join(', ');
    throw new OperatorError(`${nameOf(ref)} names no known provider. Use one of ${known}, or add it to providers.`);
  }
  const variable = provider.apiKeyEnv ?? `The key of ${ref.provider}`;
  if (provider.apiKeyEnv && !provider.apiKey) {
    throw new OperatorError(`${nameOf(ref)} needs a key. Set ${variable} in .env or the environment.`);
  }
  if (/[^ -~]/.test(provider.apiKey ?? '')) {
    throw new OperatorError(`${variable} holds a line break or a character that no key has. Copy the key again.`);
  }
  return provider;
}

/** The options that both SDKs take. */
export interface ClientOptions {
  baseURL: string;
  apiKey: string;
  defaultHeaders: Record<string, string | null>;
  defaultQuery?: Record<string, string>;
  maxRetries: 0;
  logLevel: 'off';
  fetchOptions: { redirect: 'error' };
}

/**
 * Builds an SDK client from the config alone. The SDKs' constructors read tokens, organisations and whole headers from
 * the environment, some with no option to refuse, and would send them to whichever provider the client is for. So the
 * environment is hidden while the constructor runs.
 */
export function buildClient<Client>(provider: ProviderConfig, build: (options: ClientOptions) => Client): Client {
  const { apiKey, cloud, headers, query } = provider;
  const environment = process.env;
  process.env = {};
  try {
    return build({
      baseURL: provider.baseUrl,
      // Given no key, one SDK throws and the other looks for a profile on disk.
      apiKey: apiKey || '-',
      defaultHeaders: { ...(!apiKey && !cloud && { Authorization: null }), ...headers },
      defaultQuery: query,
      maxRetries: 0,
      logLevel: 'off',
      fetchOptions: { redirect: 'error' },
    });
  } finally {
    process.env = environment;
  }
}

function patched(value: unknown, patch: Json): unknown {
  if (!isMapping(patch)) return patch ?? undefined;
  const own = isMapping(value) ? value : {};
  return { ...own, ...Object.fromEntries(Object.entries(patch).map(([key, each]) => [key, patched(own[key], each)])) };
}

/** A request with the provider's `body` laid over it, as a JSON merge patch. */
export const withBody = <Params>(params: Params, { body }: ProviderConfig): Params =>
  body ? (patched(params, body) as Params) : params;
