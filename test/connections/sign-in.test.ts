import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listenForRedirect } from '../../apps/cli/connect/redirect.js';
import { useNetwork } from '../../libs/core/network/network.js';
import { requireSecure } from '../../libs/tools/mcp/auth/requests.js';
import { beginSignIn, finishSignIn, revokeGrant } from '../../libs/tools/mcp/auth/sign-in.js';
import { startProxy } from '../fakes/proxy.js';
import { grantFrom, oauthServer, REDIRECT } from './harness.js';

test('a sign-in discovers, registers, proves its PKCE and asks for the scope that the server names', async () => {
  const fake = await oauthServer();
  const grant = await grantFrom(fake, 'ops');
  expect(fake.accessTokens.get(grant.tokens.access)).toMatchObject({ account: 'ops', scopes: ['read'] });
  expect(await revokeGrant(grant)).toBe(true);
  expect(fake.grants[0].isRevoked).toBe(true);
});

test('a server that registers no clients takes the configured one, with its secret and scopes', async () => {
  const fake = await oauthServer({ metadata: { registration_endpoint: undefined } });
  await expect(grantFrom(fake, 'ops')).rejects.toThrow('Register Agate there, and set clientId');
  fake.clients.set('agate', { secret: 'the-client-secret' });
  const server = { url: fake.url, clientId: 'agate', clientSecret: 'the-client-secret', scopes: ['a', 'b'] };
  await grantFrom(fake, 'ops', { server });
  expect(fake.grants).toMatchObject([{ client_id: 'agate', scopes: ['a', 'b'] }]);
  await expect(grantFrom(fake, 'ops', { server: { ...server, clientSecret: 'wrong' } })).rejects.toThrow(
    'invalid_client',
  );
});

test.for([
  ['state', 'another', 'belongs to another sign-in'],
  ['iss', 'https://other.invalid', 'another authorization server'],
])('an answer with another %s spends no code', async ([key, value, said]) => {
  const fake = await oauthServer();
  const { link, pending } = await beginSignIn({ url: fake.url }, REDIRECT);
  const query = new URL(await fake.approve(link, 'ops')).searchParams;
  query.set(key, value);
  await expect(finishSignIn(pending, query)).rejects.toThrow(said);
  expect(fake.tokenRequests).toEqual([]);
});

test('a declined sign-in, a server that is down and one that poses as another each say so', async () => {
  const fake = await oauthServer();
  await expect(grantFrom(fake, '')).rejects.toThrow('refused the sign-in (access_denied)');
  fake.resource = 'https://other.invalid/mcp';
  await expect(grantFrom(fake, 'ops')).rejects.toThrow('meant for another address');
  const gone = await oauthServer();
  await gone.close();
  await expect(grantFrom(gone, 'ops')).rejects.toThrow('ECONNREFUSED');
});

test.for([
  ['https://id.invalid', 'https://mcp.invalid', true],
  ['http://id.invalid', 'https://mcp.invalid', false],
  ['http://127.0.0.1:1', 'https://mcp.invalid', false],
  ['http://id.invalid', 'http://127.0.0.1:1', false],
  ['http://id.invalid', 'http://mcp.invalid', true],
  ['javascript:alert(1)', 'http://mcp.invalid', false],
])('a sign-in at %s for %s is allowed: %s', ([url, server, isAllowed]) => {
  const check = expect(() => requireSecure(new URL(url), server));
  (isAllowed ? check.not : check).toThrow('not HTTPS');
});

test('the browser comes back over loopback, and a stray request does not end the wait', async () => {
  const redirect = await listenForRedirect(0, false, new PassThrough());
  onTestFinished(redirect.close);
  const arrival = redirect.arrival('ours');
  expect((await fetch(`${redirect.uri}?state=theirs&code=1`)).status).toBe(404);
  expect((await fetch(`${redirect.uri}?state=ours&code=2`)).status).toBe(200);
  expect((await arrival).get('code')).toBe('2');
  const taken = Number(new URL(redirect.uri).port);
  await expect(listenForRedirect(taken, false, new PassThrough())).rejects.toThrow('choose another with --port');
});

test('a pasted address is taken with quotes and without its scheme, and the link itself is not', async () => {
  const complaints = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => complaints.mockRestore());
  const input = new PassThrough();
  const redirect = await listenForRedirect(0, false, input);
  onTestFinished(redirect.close);
  const arrival = redirect.arrival('ours');
  input.write(
    'https://id.invalid/authorize?state=ours&code_challenge=x\r\n\r\n "127.0.0.1:1/callback?code=a%2Fb&state=ours#_" \r\n',
  );
  expect((await arrival).get('code')).toBe('a/b');
  expect(complaints).toHaveBeenCalledOnce();
});

test('every request of a sign-in goes through the proxy', async () => {
  const [fake, proxy] = await Promise.all([oauthServer(), startProxy()]);
  onTestFinished(() => useNetwork({ noProxy: [] }).then(proxy.close));
  await useNetwork({ httpProxy: { variable: 'HTTP_PROXY', url: proxy.url }, noProxy: [] });
  await revokeGrant(await grantFrom(fake, 'ops'));
  expect(proxy.passed.map((line) => line.split('?')[0].split('/').at(-1))).toEqual([
    'mcp',
    'metadata',
    'oauth-authorization-server',
    'register',
    'authorize',
    'token',
    'revoke',
  ]);
});
