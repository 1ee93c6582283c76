import { APIError, OpenAI } from 'openai';
import type { ProviderConfig } from '../../config/config.js';
import { providerError } from '../failure.js';
import type { fetchJson } from '../http.js';
import { buildClient } from '../provider.js';

export const openaiClient = (provider: ProviderConfig, fetch?: typeof fetchJson): OpenAI =>
  buildClient(provider, (options) => new OpenAI({ ...options, fetch }));

/** Classifies an HTTP error, and lets any other through. */
export function rethrow(error: unknown): never {
  throw error instanceof APIError && error.status ? providerError(error) : error;
}
