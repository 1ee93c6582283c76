import type { APIError } from '@anthropic-ai/sdk';
import { signInFailure } from '../clouds.js';
import { providerError } from '../failure.js';
import { withBody } from '../provider.js';
import type { Target, Wire } from '../wire.js';
import { messagesClient } from './client.js';
import { messagesReader } from './reader.js';
import { messagesRequest } from './request.js';

/** A cloud's SDK has its own copy of the class, since Agate's is bundled. */
const isRefusal = (error: unknown): error is APIError<number> =>
  error instanceof Error && 'status' in error && typeof error.status === 'number';

function rethrow(error: unknown): never {
  throw isRefusal(error) ? providerError(error) : (signInFailure(error) ?? error);
}

export async function messagesWire(target: Target): Promise<Wire> {
  const { messages } = await messagesClient(target.provider);
  return {
    send: (request, signal) =>
      messages
        .create(withBody(messagesRequest(request, target), target.provider), { signal })
        .asResponse()
        .catch(rethrow),
    newReader: messagesReader,
  };
}
