import { fetchJson } from '../http.js';
import { withBody } from '../provider.js';
import type { Target, Wire } from '../wire.js';
import { chatReader } from './chat-reader.js';
import { chatRequest } from './chat-request.js';
import { openaiClient, rethrow } from './client.js';
import { responsesReader } from './responses-reader.js';
import { responsesRequest } from './responses-request.js';

export async function responsesWire(target: Target): Promise<Wire> {
  const { responses } = await openaiClient(target.provider, fetchJson);
  return {
    send: (request, signal) =>
      responses
        .create(withBody(responsesRequest(request, target), target.provider), { signal })
        .asResponse()
        .catch(rethrow),
    newReader: responsesReader,
  };
}

export async function chatWire(target: Target): Promise<Wire> {
  const { completions } = (await openaiClient(target.provider, fetchJson)).chat;
  return {
    send: (request, signal) =>
      completions
        .create(withBody(chatRequest(request, target), target.provider), { signal })
        .asResponse()
        .catch(rethrow),
    newReader: chatReader,
  };
}
