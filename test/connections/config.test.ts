import { expect, test } from 'vitest';
import { checkMcp } from '../../apps/cli/doctor/tools.js';
import { folder } from '../config/folder.js';

const entry = (keys) => ({ 'agate.yaml': `mcp:\n  tracker: { effect: read, ${keys} }` });
const URL = 'url: "https://mcp.invalid/mcp"';

test('a client is read as people type it, and its secret is known as one', async () => {
  const keys = `${URL}, auth: OAuth-Per-User, clientId: 0012.340, clientSecretEnv: SECRET, scopes: "read, write admin"`;
  const { mcp, secrets } = await folder().load(entry(keys), { SECRET: 'the-client-secret' });
  const auth = { perUser: true, clientId: '0012.340', clientSecret: 'the-client-secret' };
  expect(mcp.tracker.auth).toEqual({ ...auth, scopes: ['read', 'write', 'admin'] });
  expect(secrets).toContain('the-client-secret');
});

test('a secret that is not set turns off only its server', async () => {
  const { mcp, unset } = await folder().load(entry(`${URL}, auth: oauth, clientId: a, clientSecretEnv: SECRET`));
  expect([mcp.tracker.unset, unset]).toMatchObject([[{ message: expect.stringContaining('SECRET is not set') }], []]);
});

test.for([
  ['command: node, auth: oauth', 'Signing in goes with url'],
  [`${URL}, clientId: a`, 'This goes with auth'],
  [`${URL}, auth: oauth, clientSecretEnv: SECRET`, 'A secret goes with clientId'],
  [`${URL}, auth: oauth, headers: { authorization: x }`, 'sets the Authorization header itself'],
  [`${URL}, auth: oauth-per-user, tools: { a: { data: public } }`, 'is personal'],
  [`${URL}, auth: oauth2`, 'Did you mean "oauth"?'],
])('%s is refused', async ([keys, said]) => {
  expect(await folder().problems(entry(keys))).toEqual([expect.stringContaining(said)]);
});

test('before the first start, doctor says that a sign-in is needed', async () => {
  const findings = await checkMcp(await folder().load(entry(`${URL}, auth: oauth`)));
  expect(findings).toMatchObject([{ status: 'failed', message: expect.stringContaining('agate connect tracker') }]);
});

test('a short key is refused, and not quoted', async () => {
  const [problem] = await folder().problems({}, { AGATE_TOKEN_KEY: 'too-short-a-key' });
  expect(problem).toContain('openssl rand');
  expect(problem).not.toContain('too-short-a-key');
});
