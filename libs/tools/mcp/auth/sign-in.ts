import { randomBytes } from 'node:crypto';
import type { McpAuth, McpServerConfig } from '../../../config/config.js';
import { OperatorError } from '../../../core/errors.js';
import { newId } from '../../../core/ids.js';
import { clip } from '../../../core/text.js';
import type { Grant, PendingSignIn } from './grant.js';
import { authFetch, explainAuthFailure, REQUEST_TIMEOUT_MS, requireSecure } from './requests.js';
import {
  authorizationLink,
  type Challenge,
  challengeOf,
  discover,
  exchangeCode,
  register,
  revokeToken,
} from './sdk.js';

/** A server that takes OAuth. */
export interface ProtectedServer extends Partial<Pick<McpAuth, 'clientId' | 'clientSecret' | 'scopes'>> {
  url: string;
  headers?: Record<string, string>;
}

export function protectedServerOf({ transport, auth }: McpServerConfig): ProtectedServer {
  if (transport.kind === 'stdio') throw new Error('Only a server with a url takes OAuth');
  return { ...auth, url: transport.url, headers: transport.headers };
}

const NO_REGISTRATION =
  'Its authorization server does not register clients by itself. Register Agate there, and set clientId.';

/** Asks without a token, to hear where to sign in and for what. Unlike `initialize`, this opens no session. */
async function challengeFrom({ url, headers }: ProtectedServer): Promise<Challenge> {
  const response = await fetch(url, {
    method: 'POST',
    redirect: 'manual',
    headers: { ...headers, 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'tools/list' }),
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
  await response.body?.cancel();
  return challengeOf(response);
}

/**
 * Finds the authorization server, registers with it unless the config names a client, and makes the link at which a
 * person signs in. It asks again for the scopes of the `earlier` grant, and for those which that one lacked.
 */
export async function beginSignIn(
  server: ProtectedServer,
  redirectUri: string,
  earlier?: Grant,
): Promise<{ link: string; pending: PendingSignIn }> {
  const { url, clientId, clientSecret } = server;
  const fetch = authFetch(url);
  try {
    const challenge = await challengeFrom(server);
    const { issuer, scopes: listed } = await discover(url, challenge.metadataUrl, fetch);
    const usual = [server.scopes ?? [], challenge.scopes, listed].find(({ length }) => length > 0) ?? [];
    const stepUp = earlier?.wanted ? [...earlier.scopes, ...earlier.wanted.scopes] : [];
    const scopes = [...new Set([...usual, ...stepUp])];
    const client = clientId
      ? { id: clientId, secret: clientSecret }
      : await register(issuer, redirectUri, scopes, fetch);
    if (!client) throw new Error(NO_REGISTRATION);

    const request = { redirectUri, scopes, state: randomBytes(32).toString('hex') };
    const { link, verifier } = await authorizationLink({ issuer, client, fetch }, request);
    requireSecure(link, url);
    return { link: link.href, pending: { ...request, issuer, client, verifier } };
  } catch (error) {
    throw new OperatorError(`The sign-in could not begin. ${explainAuthFailure(error, [clientSecret])}`);
  }
}

/** Gets the tokens, given the query with which the browser came back. */
export async function finishSignIn(pending: PendingSignIn, query: URLSearchParams): Promise<Grant> {
  const { issuer, client, scopes, state, verifier, redirectUri } = pending;
  const { code, error, error_description: description, iss, state: given } = Object.fromEntries(query);
  if (given !== state) throw new OperatorError('That address belongs to another sign-in.');
  // RFC 9207. A code from one authorization server must not be sent to another.
  if (iss && issuer.metadata && iss !== issuer.metadata.issuer)
    throw new OperatorError('The answer came from another authorization server than the one that was asked.');
  if (!code) {
    const why = [error, description].filter(Boolean).join(': ') || 'it gave no code';
    throw new OperatorError(`The authorization server refused the sign-in (${clip(why, 200)}).`);
  }
  try {
    const tokens = await exchangeCode(
      { issuer, client, fetch: authFetch(issuer.url) },
      { code, verifier, redirectUri },
    );
    return { id: newId(), issuer, client, scopes, tokens };
  } catch (failure) {
    const why = explainAuthFailure(failure, [code, verifier, client.secret]);
    throw new OperatorError(`The authorization server gave no token. ${why}`);
  }
}

/** Asks the authorization server to end a grant. Returns whether it has. */
export async function revokeGrant({ issuer, client, tokens }: Grant): Promise<boolean> {
  if (!tokens) return true;
  const party = { issuer, client, fetch: authFetch(issuer.url) };
  return revokeToken(party, tokens.refresh ?? tokens.access).catch(() => false);
}
