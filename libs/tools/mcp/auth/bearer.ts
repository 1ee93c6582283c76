import { z } from 'zod';
import { OperatorError } from '../../../core/errors.js';
import { clip } from '../../../core/text.js';
import type { Fetch } from '../sdk.js';
import { withoutEcho } from './echo.js';
import { AccessFailure, type Grant, type GrantStore, type Need } from './grant.js';
import { authFetch, explainAuthFailure } from './requests.js';
import { challengeOf, oauthCodeOf, refreshTokens } from './sdk.js';
import type { ProtectedServer } from './sign-in.js';

/** A server that asks for ever more scopes gets no more sign-ins past this. */
const MAX_SCOPES = 100;
const SLOW_FAILURE_MS = 5000;

const toolCall = z.object({ method: z.literal('tools/call'), params: z.object({ name: z.string() }) });

const union = (...lists: (readonly string[] | undefined)[]): string[] => [
  ...new Set(lists.flatMap((list) => list ?? [])),
];

async function refreshed(server: ProtectedServer, grant: Grant): Promise<Grant> {
  const { issuer, tokens } = grant;
  if (!tokens?.refresh) return { ...grant, tokens: undefined };
  // The operator may have changed the secret since the sign-in.
  const secret = (grant.client.id === server.clientId && server.clientSecret) || grant.client.secret;
  const party = { issuer, client: { ...grant.client, secret }, fetch: authFetch(issuer.url) };
  try {
    return { ...grant, client: party.client, tokens: await refreshTokens(party, tokens.refresh) };
  } catch (error) {
    const code = oauthCodeOf(error);
    const isClientGone = code === 'invalid_client' && grant.client.id !== server.clientId;
    if (code === 'invalid_grant' || code === 'unauthorized_client' || isClientGone)
      return { ...grant, tokens: undefined };
    const why = explainAuthFailure(error, [tokens.refresh, secret]);
    throw new AccessFailure(`The sign-in could not be renewed just now, so nothing was run. ${why}`);
  }
}

export const unusable = (error: unknown): string =>
  error instanceof OperatorError
    ? `The stored sign-in cannot be used. ${error.message}`
    : 'The stored sign-in cannot be read just now. Try again later.';

/** Whatever goes wrong with the store, the request has not been sent. */
export function unsent(error: unknown): never {
  throw error instanceof AccessFailure ? error : new AccessFailure(unusable(error));
}

/**
 * A `fetch` that sends a grant's token to its server. It refreshes a token that is old, or that the server refuses, and
 * then sends the request once more. It never starts a sign-in: it throws an `AccessFailure`, worded by `advice`.
 */
export function bearerFetch(server: ProtectedServer, grants: GrantStore, advice: (need: Need) => string): Fetch {
  const { origin } = new URL(server.url);
  const failure = (need: Need): AccessFailure => new AccessFailure(advice(need), need);
  let failed: { error: unknown; until: number } | undefined;

  function accessOf(grant: Grant | undefined): string {
    if (!grant?.tokens) throw failure(grant ? 'again' : 'first');
    return grant.tokens.access;
  }

  /** A slow failure stands for as long as it took, or each request in line would sit out a server that hangs for itself. */
  async function renew(grant: Grant): Promise<Grant> {
    const startedAt = performance.now();
    if (failed && startedAt < failed.until) throw failed.error;
    return refreshed(server, grant).catch((error: unknown) => {
      const tookMs = performance.now() - startedAt;
      if (tookMs >= SLOW_FAILURE_MS) failed = { error, until: performance.now() + tookMs };
      throw error;
    });
  }

  /** Another request, or another worker, may have replaced the token already. */
  const replace = (stale: string): Promise<Grant | undefined> =>
    grants.update(async (grant) => (grant.tokens?.access === stale ? renew(grant) : grant)).catch(unsent);

  async function current(): Promise<Grant | undefined> {
    const grant = await grants.read().catch(unsent);
    const { access = '', refresh, refreshAt = Infinity } = grant?.tokens ?? {};
    // If the authorization server is down, the old token may still work.
    return refresh && refreshAt <= Date.now() ? replace(access).catch(() => grant) : grant;
  }

  /** Notes the scopes for the next sign-in, unless the last one has asked for them in vain. */
  async function lacking(scopes: string[], grant: Grant | undefined, body: unknown): Promise<AccessFailure> {
    const all = union(grant?.scopes, scopes);
    if (all.length === grant?.scopes.length || all.length > MAX_SCOPES) {
      const named = clip(scopes.join(' '), 200) || 'it names none';
      return new AccessFailure(`The account that is signed in was not given a scope that this needs (${named}).`);
    }
    const tool = typeof body === 'string' ? toolCall.safeParse(JSON.parse(body)).data?.params.name : undefined;
    const withWanted = async ({ wanted, ...rest }: Grant): Promise<Grant> => ({
      ...rest,
      wanted: {
        scopes: union(wanted?.scopes, scopes).slice(-MAX_SCOPES),
        tools: union(wanted?.tools, tool ? [tool] : []),
      },
    });
    await grants.update(withWanted).catch(unsent);
    return failure('scope');
  }

  return async (url, init) => {
    if (new URL(url).origin !== origin)
      throw new AccessFailure('The server sent Agate to another address. Check its url.');
    async function send(token: string): Promise<Response> {
      const headers = new Headers(init?.headers);
      headers.set('authorization', `Bearer ${token}`);
      return withoutEcho(await fetch(url, { ...init, headers }), token);
    }

    let grant = await current();
    let response = await send(accessOf(grant));
    if (response.status === 401) {
      await response.body?.cancel();
      grant = await replace(accessOf(grant));
      response = await send(accessOf(grant));
    }
    const { wantsMoreScope, scopes } = challengeOf(response);
    if (response.status !== 401 && !(response.status === 403 && wantsMoreScope)) return response;
    await response.body?.cancel();
    if (response.status === 403) throw await lacking(scopes, grant, init?.body);
    throw new AccessFailure('The server refuses a token that was just renewed. Check its url, or sign in afresh.');
  };
}
