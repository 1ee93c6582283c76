import { expect, onTestFinished, test, vi } from 'vitest';
import { textOf } from '../../libs/core/messages.js';
import { installed } from '../../libs/models/clouds.js';
import { openModel } from '../../libs/models/open.js';
import { folder } from '../config/folder.js';
import { AWS, startClouds } from '../fakes/model/clouds.js';
import { inTurn, startModel } from '../fakes/model/server.js';
import { behindProxy } from '../network/behind.js';
import { after, KEY, LOOK, NEVER, QUICK, user } from './harness.js';

// Each way of signing in names its credentials or their address, so no SDK goes looking for a metadata server.
const SIGN_INS = {
  key: () => ({ CLOUD_KEY: KEY }),
  awsKeys: () => ({ AWS_ACCESS_KEY_ID: AWS.id, AWS_SECRET_ACCESS_KEY: AWS.secret }),
  awsRole: (url, cwd) => ({
    AWS_CONTAINER_CREDENTIALS_FULL_URI: `${url}/token`,
    AWS_CONFIG_FILE: `${cwd}/none`,
    AWS_SHARED_CREDENTIALS_FILE: `${cwd}/none`,
    AWS_EC2_METADATA_DISABLED: 'true',
  }),
  google: (_, cwd) => ({ GOOGLE_APPLICATION_CREDENTIALS: `${cwd}/google.json` }),
  entra: () => ({ AZURE_TOKEN_CREDENTIALS: 'ManagedIdentityCredential' }),
};

const BEDROCK = ['cloud: bedrock, region: eu-west-1, baseUrl: "URL"', 'eu.anthropic.claude-sonnet-5-v1:0'];
const VERTEX = ['cloud: vertex, region: global, project: acme, baseUrl: "URL/v1"', 'claude-haiku-4-5@20251001'];
const FOUNDRY = ['cloud: foundry, baseUrl: "URL/anthropic/"', 'claude-sonnet-5'];
const AZURE = ['cloud: azure, baseUrl: "URL/"', 'gpt-6-sol'];
const DATED = ['cloud: azure, api: openai-chat, baseUrl: "URL", query: { api-version: 2024-10-21 }', 'gpt-5.5'];

async function onCloud([entry, id], signIn, ...answers) {
  const far = await startModel({ respond: inTurn(...answers, { text: 'Done.' }) });
  const clouds = await startClouds(far, { key: KEY });
  onTestFinished(() => Promise.all([far.close(), clouds.close()]));
  const { cwd, load } = folder();
  const variables = Object.entries(SIGN_INS[signIn.replace('BehindProxy', '')](clouds.url, cwd));
  const others = Object.keys(process.env).filter((name) => /^(AWS|GOOGLE|AZURE)_/.test(name));
  for (const name of [...others, ...variables.map(([name]) => name)]) vi.stubEnv(name, undefined);
  // This is how App Service tells a program where its tokens are.
  vi.stubEnv('IDENTITY_ENDPOINT', `${clouds.url}/token`);
  vi.stubEnv('IDENTITY_HEADER', 'test');
  const config = await load({
    '.env': variables.map((pair) => pair.join('=')).join('\n'),
    'agate.yaml': `providers: { corp: { ${entry.replace('URL', clouds.url)}, ${signIn === 'key' ? 'apiKeyEnv: CLOUD_KEY' : ''} } }`,
    'subject.txt': 'a-token-of-the-workload',
    'google.json': JSON.stringify({
      type: 'external_account',
      audience: 'test',
      subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
      token_url: `${clouds.url}/token`,
      credential_source: { file: `${cwd}/subject.txt` },
    }),
  });
  const proxied = signIn.endsWith('BehindProxy') && (await watchProxy(far));
  const model = await openModel({ provider: 'corp', id }, config, QUICK);
  const ask = (messages = [user('Hello')]) =>
    model.complete({ system: 'Be brief.', messages, tools: [LOOK], cacheKey: 'one' }, NEVER);
  return { ask, clouds, far, config, proxied };
}

/** Gives the paths that have gone through the proxy. The clouds' stand-in reaches its model directly. */
async function watchProxy(far) {
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY', 'NO_PROXY']) {
    for (const spelling of [name, name.toLowerCase()]) vi.stubEnv(spelling, undefined);
  }
  const proxy = await behindProxy({ noProxy: [new URL(far.url).host] });
  return () => proxy.passed.map((each) => new URL(each.split(' ')[1]).pathname);
}

test.each([
  ['awsKeys', '/model/eu.anthropic.claude-sonnet-5-v1:0/invoke-with-response-stream', BEDROCK],
  ['key', '/model/eu.anthropic.claude-sonnet-5-v1:0/invoke-with-response-stream', BEDROCK],
  ['key', '/v1/projects/acme/locations/global/publishers/anthropic/models/claude-haiku-4-5@20251001', VERTEX],
  ['key', '/anthropic/v1/messages', FOUNDRY],
  ['key', '/openai/v1/responses', AZURE],
  ['key', '/openai/deployments/gpt-5.5/chat/completions?api-version=2024-10-21', DATED],
])('with %s, a tool call and its answer go through %s', async (signIn, path, cloud) => {
  const { ask, clouds, far } = await onCloud(cloud, signIn, { toolCalls: [{ name: 'look' }], reasoning: 'Hm.' });
  const first = await ask();
  expect(first.stop).toBe('tool_calls');
  expect(textOf((await ask(after([user('Hello')], first))).content)).toBe('Done.');
  expect(clouds.requests.map(({ url }) => decodeURIComponent(url))).toEqual(
    Array(2).fill(expect.stringContaining(path)),
  );
  expect(far.requests[1].model).toBe(cloud[1]);
});

test('on Bedrock, the last block marks what is cached, and the secret key is redacted', async () => {
  const { ask, clouds, config } = await onCloud(BEDROCK, 'awsKeys');
  await ask();
  expect(clouds.requests[0].body.messages[0].content[0].cache_control).toEqual({ type: 'ephemeral' });
  expect(config.secrets).toEqual([AWS.secret]);
});

test.each([
  ['awsRole', BEDROCK],
  ['google', VERTEX],
])('%s credentials are fetched again when they run out, and otherwise kept', async (signIn, cloud) => {
  const { ask, clouds } = await onCloud(cloud, signIn);
  clouds.tokenSeconds = 1;
  await ask();
  clouds.tokenSeconds = 3600;
  await ask();
  await ask();
  expect(clouds.tokens).toBe(2);
  expect(JSON.stringify(clouds.requests.at(-1).headers)).toContain('token-2');
});

// Microsoft's library keeps the address of its tokens for as long as the process lives, so one test has all its cases.
test('Foundry and Azure OpenAI take tokens of Entra ID, through the proxy', async () => {
  const { ask, clouds, config, proxied } = await onCloud(FOUNDRY, 'entraBehindProxy');
  await ask();
  const azure = { ...config.providers.corp, api: 'openai-responses', baseUrl: clouds.url, cloud: { kind: 'azure' } };
  const model = await openModel({ provider: 'azure', id: 'gpt-6-sol' }, { ...config, providers: { azure } }, QUICK);
  await model.complete({ system: '', messages: [user('Hello')], tools: [] }, NEVER);
  expect(clouds.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer token-1', 'Bearer token-2']);
  expect(proxied()).toEqual(['/token', '/anthropic/v1/messages', '/token', '/openai/v1/responses']);
});

test("Google's tokens come through the proxy", async () => {
  const { ask, proxied } = await onCloud(VERTEX, 'googleBehindProxy');
  await ask();
  expect(proxied()).toEqual(['/token', expect.stringContaining('streamRawPredict')]);
});

test.each([
  ['awsRole', BEDROCK],
  ['google', VERTEX],
])('refused %s credentials are no outage to wait out, and are tried afresh by the next call', async (signIn, cloud) => {
  const { ask, clouds } = await onCloud(cloud, signIn);
  clouds.refusesSignIn = true;
  await expect(ask()).rejects.toMatchObject({ kind: 'auth', message: expect.stringContaining('credentials') });
  clouds.refusesSignIn = false;
  expect((await ask()).stop).toBe('end');
});

test.each([
  [400, 'Input is too long for requested model.', 'context_overflow'],
  [429, 'Too many tokens, please wait before trying again.', 'rate_limit'],
  [403, "You don't have access to the model with the specified model ID.", 'auth'],
])("Bedrock's %i, %s", async (status, message, kind) => {
  const refusal = { status, body: JSON.stringify({ message }), headers: { 'content-type': 'application/json' } };
  const { ask } = await onCloud(BEDROCK, 'awsKeys', ...Array(4).fill(refusal));
  await expect(ask()).rejects.toMatchObject({ kind, message: expect.stringContaining(message) });
});

test('an SDK that is missing is named with its install command', async () => {
  const missing = Object.assign(new Error('Cannot find package'), { code: 'ERR_MODULE_NOT_FOUND' });
  await expect(installed('a-cloud-sdk', Promise.reject(missing))).rejects.toThrow('`npm install a-cloud-sdk`');
});
