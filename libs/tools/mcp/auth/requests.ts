import { codeOf, messageOf } from '../../../core/errors.js';
import { explainBlocked } from '../../../core/network/failures.js';
import { isLoopback } from '../../../core/network/route.js';
import { redactor } from '../../../core/secrets.js';
import { clip } from '../../../core/text.js';
import type { Fetch } from '../sdk.js';
import { oauthCodeOf } from './sdk.js';

// Requests to an authorization server, whose addresses come from the MCP server and not from the operator.

export const REQUEST_TIMEOUT_MS = 15_000;
const MAX_REPLY_BYTES = 1024 * 1024;
const QUOTED_CHARACTERS = 300;

/** Codes and tokens travel in the clear only on this machine, or where the operator has chosen that for the server. */
export function requireSecure(url: URL, serverUrl: string): void {
  const server = new URL(serverUrl);
  const allowsPlain = server.protocol === 'http:' && (isLoopback(url) || !isLoopback(server));
  if (url.protocol === 'https:' || (url.protocol === 'http:' && allowsPlain)) return;
  throw new Error(`The server sends its sign-in to ${url.protocol}//${url.host}, which is not HTTPS.`);
}

export const authFetch =
  (serverUrl: string): Fetch =>
  async (url, init) => {
    requireSecure(new URL(url), serverUrl);
    const response = await fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
    let bytes = 0;
    const meter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        bytes += chunk.length;
        if (bytes > MAX_REPLY_BYTES) throw new Error('The authorization server sent a reply of more than 1 MB.');
        stream.enqueue(chunk);
      },
    });
    return response.body ? new Response(response.body.pipeThrough(meter), response) : response;
  };

/** Says briefly why such a request failed. A refusal may quote the request, so its `secrets` are taken out. */
export function explainAuthFailure(error: unknown, secrets: readonly (string | undefined)[] = []): string {
  const cause = error instanceof Error ? codeOf(error.cause) : undefined;
  const said = explainBlocked(error) ?? [oauthCodeOf(error), messageOf(error), cause].filter(Boolean).join(': ');
  return clip(redactor(secrets.flatMap((secret) => secret ?? []))(said).replace(/\s+/g, ' '), QUOTED_CHARACTERS);
}
