import { APIError, AzureOpenAI, OpenAI } from 'openai';
import type { ProviderConfig } from '../../config/config.js';
import { entraTokens, exportVariables, signInFailure } from '../clouds.js';
import { providerError } from '../failure.js';
import type { fetchJson } from '../http.js';
import { buildClient } from '../provider.js';

/** Azure has two APIs: one with a dated `api-version` and a path for each deployment, and `v1`, which is OpenAI's own. */
async function azureClient(provider: ProviderConfig, fetch?: typeof fetchJson): Promise<OpenAI> {
  const key = provider.apiKey ?? (await entraTokens('https://cognitiveservices.azure.com/.default'));
  const root = provider.baseUrl.replace(/(\/openai(\/v1)?)?$/, '/openai');
  const apiVersion = provider.query?.['api-version'] ?? '';
  const credentials = typeof key === 'string' ? { apiKey: key } : { apiKey: undefined, azureADTokenProvider: key };
  return buildClient(provider, (options) =>
    /^\d{4}-/.test(apiVersion)
      ? new AzureOpenAI({ ...options, ...credentials, baseURL: root, apiVersion, fetch })
      : new OpenAI({ ...options, apiKey: key, baseURL: `${root}/v1`, fetch }),
  );
}

export async function openaiClient(provider: ProviderConfig, fetch?: typeof fetchJson): Promise<OpenAI> {
  if (!provider.cloud) return buildClient(provider, (options) => new OpenAI({ ...options, fetch }));
  exportVariables(provider.cloud);
  return azureClient(provider, fetch);
}

/** Classifies an HTTP error, and lets any other through. */
export function rethrow(error: unknown): never {
  throw error instanceof APIError && error.status ? providerError(error) : (signInFailure(error) ?? error);
}
