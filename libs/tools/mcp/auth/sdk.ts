// All that the MCP client takes from the SDK for signing in. No type of the SDK's leaves this file.
import {
  discoverOAuthServerInfo,
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  refreshAuthorization,
  registerClient,
  selectClientAuthMethod,
  startAuthorization,
} from '@modelcontextprotocol/sdk/client/auth.js';
import { OAuthError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { OAuthMetadataSchema, type OAuthTokens } from '@modelcontextprotocol/sdk/shared/auth.js';
import { checkResourceAllowed } from '@modelcontextprotocol/sdk/shared/auth-utils.js';
import type { Fetch } from '../sdk.js';
import type { Client, Issuer, Tokens } from './grant.js';

/** What a server's 401 or 403 asks for. */
export interface Challenge {
  metadataUrl?: URL;
  scopes: string[];
  wantsMoreScope: boolean;
}

/** An authorization server, the client that Agate is to it, and the way to reach it. */
export interface Party {
  issuer: Issuer;
  client: Client;
  fetch: Fetch;
}

export function challengeOf(response: Response): Challenge {
  const { resourceMetadataUrl, scope = '', error } = extractWWWAuthenticateParams(response);
  const scopes = scope.split(' ').filter(Boolean);
  return { metadataUrl: resourceMetadataUrl, scopes, wantsMoreScope: error === 'insufficient_scope' };
}

const metadataOf = ({ metadata }: Issuer): ReturnType<typeof OAuthMetadataSchema.parse> | undefined =>
  metadata && OAuthMetadataSchema.parse(metadata);

const clientInformationOf = ({ id, secret, authMethod }: Client): Parameters<typeof selectClientAuthMethod>[0] => ({
  client_id: id,
  client_secret: secret,
  token_endpoint_auth_method: authMethod,
});

const requestOf = ({
  issuer,
  client,
  fetch,
}: Party): Omit<Parameters<typeof refreshAuthorization>[1], 'refreshToken'> => ({
  metadata: metadataOf(issuer),
  clientInformation: clientInformationOf(client),
  resource: issuer.resource,
  fetchFn: fetch,
});

const tokensOf = ({ access_token, refresh_token, expires_in }: OAuthTokens): Tokens => ({
  access: access_token,
  refresh: refresh_token,
  // A tenth early, so that none runs out on its way.
  refreshAt: expires_in ? Date.now() + 900 * expires_in : undefined,
});

/** Finds the authorization server of an MCP server, and the scopes that the MCP server lists. */
export async function discover(
  serverUrl: string,
  resourceMetadataUrl: URL | undefined,
  fetchFn: Fetch,
): Promise<{ issuer: Issuer; scopes: string[] }> {
  const found = await discoverOAuthServerInfo(serverUrl, { resourceMetadataUrl, fetchFn });
  const { resource, scopes_supported: scopes = [] } = found.resourceMetadata ?? {};
  if (resource && !checkResourceAllowed({ requestedResource: serverUrl, configuredResource: resource })) {
    throw new Error(`The server asks for a token that is meant for another address, ${resource}. Check its url.`);
  }
  return {
    issuer: { url: found.authorizationServerUrl, metadata: found.authorizationServerMetadata, resource },
    scopes,
  };
}

/** Returns nothing if the authorization server says that it registers no clients. */
export async function register(
  issuer: Issuer,
  redirectUri: string,
  scopes: readonly string[],
  fetchFn: Fetch,
): Promise<Client | undefined> {
  const metadata = metadataOf(issuer);
  if (metadata && !metadata.registration_endpoint) return undefined;
  const methods = metadata?.token_endpoint_auth_methods_supported ?? ['none'];
  const registered = await registerClient(issuer.url, {
    metadata,
    clientMetadata: {
      client_name: 'Agate',
      redirect_uris: [redirectUri],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: ['none', 'client_secret_basic', 'client_secret_post'].find((each) =>
        methods.includes(each),
      ),
    },
    scope: scopes.join(' ') || undefined,
    fetchFn,
  });
  const { client_id: id, client_secret: secret, token_endpoint_auth_method: authMethod } = registered;
  return { id, secret, authMethod };
}

/** The page at which a person signs in, and the PKCE verifier that goes with it. */
export async function authorizationLink(
  party: Party,
  { redirectUri, scopes, state }: { redirectUri: string; scopes: readonly string[]; state: string },
): Promise<{ link: URL; verifier: string }> {
  const { authorizationUrl, codeVerifier } = await startAuthorization(party.issuer.url, {
    ...requestOf(party),
    redirectUrl: redirectUri,
    scope: scopes.join(' '),
    state,
  });
  return { link: authorizationUrl, verifier: codeVerifier };
}

export const exchangeCode = async (
  party: Party,
  { code, verifier, redirectUri }: { code: string; verifier: string; redirectUri: string },
): Promise<Tokens> =>
  tokensOf(
    await exchangeAuthorization(party.issuer.url, {
      ...requestOf(party),
      authorizationCode: code,
      codeVerifier: verifier,
      redirectUri,
    }),
  );

export const refreshTokens = async (party: Party, refreshToken: string): Promise<Tokens> =>
  tokensOf(await refreshAuthorization(party.issuer.url, { ...requestOf(party), refreshToken }));

/** RFC 7009, which the SDK's client lacks. Returns whether the authorization server has revoked the token. */
export async function revokeToken({ issuer, client, fetch }: Party, token: string): Promise<boolean> {
  const { revocation_endpoint: url, token_endpoint_auth_methods_supported: methods = [] } = metadataOf(issuer) ?? {};
  if (!url) return false;
  const isBasic = selectClientAuthMethod(clientInformationOf(client), methods) === 'client_secret_basic';
  const inBody = { client_id: client.id, ...(client.secret && { client_secret: client.secret }) };
  const response = await fetch(url, {
    method: 'POST',
    redirect: 'error',
    headers: isBasic ? { authorization: `Basic ${btoa(`${client.id}:${client.secret}`)}` } : {},
    body: new URLSearchParams({ token, ...(!isBasic && inBody) }),
  });
  return response.ok;
}

/** OAuth's own word for a refusal, such as `invalid_grant`. */
export const oauthCodeOf = (error: unknown): string | undefined =>
  error instanceof OAuthError ? error.errorCode : undefined;
