import { Anthropic, APIError } from '@anthropic-ai/sdk';
import { providerError } from '../failure.js';
import { fetchJson } from '../http.js';
import { buildClient, withBody } from '../provider.js';
import type { Target, Wire } from '../wire.js';
import { messagesReader } from './reader.js';
import { messagesRequest } from './request.js';

function rethrow(error: unknown): never {
  throw error instanceof APIError && error.status ? providerError(error) : error;
}

export function messagesWire(target: Target): Wire {
  const client = buildClient(
    target.provider,
    (options) => new Anthropic({ ...options, fetch: fetchJson, openTelemetry: false }),
  );
  return {
    send: (request, signal) =>
      client.messages
        .create(withBody(messagesRequest(request, target), target.provider), { signal })
        .asResponse()
        .catch(rethrow),
    newReader: messagesReader,
  };
}
