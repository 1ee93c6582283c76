// All talk with the company's OpenID provider. Its tokens never leave this file.
import { LRUCache } from 'lru-cache';
import * as client from 'openid-client';
import { z } from 'zod';
import type { OidcConfig } from '../../config/config.js';
import { codeOf, messageOf, OperatorError } from '../../core/errors.js';
import { explainBlocked } from '../../core/network/failures.js';
import { isLoopback } from '../../core/network/route.js';
import type { Attempt } from './attempt.js';
import { type Arrival, arrivalFrom, settlesEmail } from './claims.js';

const TIMEOUT_SECONDS = 10;
const REDISCOVER_AFTER_MS = 300_000;

const discovered = new LRUCache<string, Promise<client.Configuration>>({ max: 1, ttl: REDISCOVER_AFTER_MS });

const otherIssuer = z.object({ attribute: z.literal('issuer'), body: z.object({ issuer: z.string() }) });
const namesItself = (issuer: string): string =>
  `The provider calls itself ${issuer}. console.oidc.issuer has to be exactly that, and of one tenant.`;

const CHECK_CLIENT = 'Check console.oidc.clientId and its secret.';

/** The cause in words. The library's errors carry the provider's whole response, so none of them is passed on. */
function explain(error: unknown): string {
  if (error instanceof OperatorError) return error.message;
  if (error instanceof client.AuthorizationResponseError || error instanceof client.ResponseBodyError) {
    const said = [error.error, error.error_description].filter(Boolean).join(': ').slice(0, 300);
    return `The provider refused (${said}).${error.error === 'invalid_client' ? ` ${CHECK_CLIENT}` : ''}`;
  }
  if (error instanceof client.WWWAuthenticateChallengeError) return `The provider refused Agate. ${CHECK_CLIENT}`;
  const cause = error instanceof Error ? error.cause : undefined;
  const other = otherIssuer.safeParse(cause).data;
  if (other) return namesItself(other.body.issuer);
  if (cause instanceof Response)
    return `The provider answered ${cause.url} with HTTP ${cause.status}, and not as OpenID Connect says. Check console.oidc.issuer.`;
  if (codeOf(error) === 'OAUTH_TIMEOUT') return `The provider did not answer within ${TIMEOUT_SECONDS} seconds.`;
  const detail = messageOf(cause instanceof Error ? cause : error);
  if (error instanceof client.ClientError) return `The provider's response is not valid (${detail}).`;
  return explainBlocked(error) ?? `The provider cannot be reached (${codeOf(cause) ?? detail}).`;
}

const explained = <T>(work: () => Promise<T>): Promise<T> =>
  work().catch((error: unknown) => {
    throw new OperatorError(explain(error));
  });

/** The secret goes in the request's body where the provider offers that, since providers differ on the header's encoding. */
const authenticateWith =
  (secret: string): client.ClientAuth =>
  (server, ...rest) => {
    const inBody = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    return (inBody ? client.ClientSecretPost : client.ClientSecretBasic)(secret)(server, ...rest);
  };

/** Reads the provider's discovery document. Throws an `OperatorError` that says what is wrong. */
export const discover = ({ issuer, clientId, secret, secretEnv }: OidcConfig): Promise<client.Configuration> =>
  explained(async () => {
    if (!secret)
      throw new OperatorError(`${secretEnv} is not set. Set it to the client's secret, in .env or the environment.`);
    const url = new URL(issuer);
    const isPlain = url.protocol === 'http:';
    const provider = await client.discovery(url, clientId, undefined, authenticateWith(secret), {
      timeout: TIMEOUT_SECONDS,
      execute: [client.enableNonRepudiationChecks, ...(isPlain ? [client.allowInsecureRequests] : [])],
    });
    const server = provider.serverMetadata();
    // The library lets Entra's issuer for all tenants pass, where any tenant's users could sign in.
    if (URL.parse(server.issuer)?.href !== issuer) throw new OperatorError(namesItself(server.issuer));
    for (const key of ['authorization_endpoint', 'token_endpoint', 'jwks_uri', 'userinfo_endpoint'] as const) {
      if (key === 'userinfo_endpoint' && !server[key]) continue;
      const endpoint = URL.parse(server[key] ?? '');
      if (endpoint?.protocol !== 'https:' && !(isPlain && endpoint?.protocol === 'http:' && isLoopback(endpoint)))
        throw new OperatorError(`The provider's ${key} is missing, or does not start with https://.`);
    }
    return provider;
  });

/** A failure is not remembered, so sign-in works as soon as the provider is back. */
function providerFor(oidc: OidcConfig): Promise<client.Configuration> {
  const key = JSON.stringify([oidc.issuer, oidc.clientId, oidc.secret]);
  const known = discovered.get(key);
  if (known) return known;
  const found = discover(oidc);
  discovered.set(key, found);
  found.catch(() => discovered.delete(key));
  return found;
}

/** Where to send the browser. */
export const authorizationUrl = (oidc: OidcConfig, attempt: Attempt, redirectUri: string): Promise<string> =>
  explained(
    async () =>
      client.buildAuthorizationUrl(await providerFor(oidc), {
        redirect_uri: redirectUri,
        scope: 'openid email profile',
        state: attempt.state,
        nonce: attempt.nonce,
        code_challenge: await client.calculatePKCECodeChallenge(attempt.codeVerifier),
        code_challenge_method: 'S256',
        // A tie lasts, so it must not go to whoever last used the provider in this browser.
        ...(attempt.purpose === 'tie' && { prompt: 'login' }),
      }).href,
  );

/** Trades the code in `callback`, which is the redirect URI with the provider's query, for who signed in. */
export const redeem = (oidc: OidcConfig, attempt: Attempt, callback: URL): Promise<Arrival> =>
  explained(async () => {
    const { issuer } = oidc;
    const provider = await providerFor(oidc);
    const tokens = await client.authorizationCodeGrant(provider, callback, {
      expectedState: attempt.state,
      expectedNonce: attempt.nonce,
      pkceCodeVerifier: attempt.codeVerifier,
    });
    const claims = tokens.claims();
    if (!claims) throw new OperatorError('The provider sent no ID token.');
    const needsMore = !settlesEmail(claims) && provider.serverMetadata().userinfo_endpoint;
    const more = needsMore ? [await client.fetchUserInfo(provider, tokens.access_token, claims.sub)] : [];
    return arrivalFrom(issuer, claims.sub, [claims, ...more]);
  });
