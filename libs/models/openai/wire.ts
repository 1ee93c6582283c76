import { fetchJson } from '../http.js';
import { withBody } from '../provider.js';
import type { Target, Wire } from '../wire.js';
import { chatReader, type ReplyHabits } from './chat-reader.js';
import { chatRequest } from './chat-request.js';
import { openaiClient, rethrow } from './client.js';
import { learningSender } from './dialect-learning.js';
import { dialectOf } from './dialects.js';
import { keepingErrorBody } from './error-body.js';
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
  const client = await openaiClient(target.provider, keepingErrorBody(fetchJson));
  const send = learningSender(dialectOf(target));
  const habits: ReplyHabits = {};
  return {
    send: (request, signal) =>
      send(
        (dialect) => withBody(chatRequest(request, target, dialect), target.provider),
        (body) => client.post('/chat/completions', { body, signal, stream: true }).asResponse().catch(rethrow),
      ),
    newReader: () => chatReader(target.ref.id, habits),
  };
}
