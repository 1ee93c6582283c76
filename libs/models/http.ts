import { request as http, type IncomingMessage } from 'node:http';
import { request as https } from 'node:https';
import { ProxyError } from '../core/network/failures.js';
import { httpAgentFor } from '../core/network/network.js';

const CONNECT_TIMEOUT_MS = 10_000;

function toResponse(incoming: IncomingMessage): Response {
  const { statusCode: status = 0, headersDistinct } = incoming;
  const headers = Object.entries(headersDistinct).map(([name, values = []]): [string, string] => [
    name,
    values.join(', '),
  ]);
  // A redirect would take the key to another address.
  if (status >= 300 && status < 400) throw new Error(`unexpected redirect (HTTP ${status})`);
  if (status === 407) throw new ProxyError('ERR_PROXY_LOGIN');
  return new Response(status === 204 ? null : incoming, { status, headers });
}

/** The part of `fetch` that the SDKs need in order to send JSON. It takes a fraction of the processor's time that `fetch` does. */
export function fetchJson(
  url: string | URL | Request,
  { method, headers, body, signal }: RequestInit = {},
): Promise<Response> {
  return new Promise<IncomingMessage>((resolve, reject) => {
    const address = new URL(url instanceof Request ? url.url : url);
    const options = {
      method,
      agent: httpAgentFor(address),
      headers: { ...Object.fromEntries(new Headers(headers)), 'accept-encoding': 'identity' },
      signal: signal ?? undefined,
      timeout: CONNECT_TIMEOUT_MS,
    };
    const outgoing = (address.protocol === 'https:' ? https : http)(address, options, resolve);
    outgoing.on('error', reject).on('timeout', () => {
      if (outgoing.socket?.connecting) outgoing.destroy(new Error(`no connection within ${CONNECT_TIMEOUT_MS} ms`));
    });
    outgoing.end(typeof body === 'string' ? body : undefined);
  }).then((incoming) => {
    try {
      return toResponse(incoming);
    } catch (error) {
      incoming.destroy();
      throw error;
    }
  });
}
