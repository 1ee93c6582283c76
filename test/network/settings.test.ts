import { rootCertificates } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { findingsIn } from '../../apps/cli/trust/findings.js';
import { useNetwork } from '../../libs/core/network/network.js';
import { redactor } from '../../libs/core/secrets.js';
import { folder } from '../config/folder.js';

test.each([
  ['no scheme', '', { HTTPS_PROXY: 'proxy.test:3128' }, 'http://proxy.test:3128'],
  ['a login and no scheme', '', { https_proxy: 'me:a%40b@proxy.test:3128/' }, 'http://me:a%40b@proxy.test:3128'],
  ['both letter cases', '', { HTTPS_PROXY: 'big.test', https_proxy: 'small.test' }, 'http://small.test'],
  ['.env', 'https_proxy=https://file.test', {}, 'https://file.test'],
  ['.env and the environment', 'https_proxy=file.test', { HTTPS_PROXY: 'real.test' }, 'http://real.test'],
  ['an empty value', 'HTTPS_PROXY=file.test', { HTTPS_PROXY: '' }, undefined],
])('a proxy is read with %s', async (_, dotEnv, env, url) => {
  expect((await folder().load({ '.env': dotEnv }, env)).network.httpsProxy?.url).toBe(url);
});

test('NO_PROXY is split at commas, semicolons and spaces', async () => {
  expect((await folder().load({}, { no_proxy: 'a.test; .b.test c,' })).network.noProxy).toEqual([
    'a.test',
    '.b.test',
    'c',
  ]);
});

test.each(['socks5://proxy.test', 'http://', 'proxy.test:port', 'me:sesame%zz@proxy.test', 'me:12/sesame@proxy.test'])(
  'the proxy %s is refused, and not quoted',
  async (url) => {
    const problems = await folder().problems({ '.env': `http_proxy=${url}` });
    expect(problems).toEqual([expect.stringMatching(/\.env.*http_proxy.*Write an HTTP proxy/)]);
    expect(problems[0]).not.toContain('sesame');
  },
);

test("a proxy's login is a secret in each of its spellings", async () => {
  const { secrets } = await folder().load({}, { HTTPS_PROXY: 'http://me:open%2Fsesame@proxy.test' });
  const quoted = `open%2Fsesame open/sesame ${btoa('me:open/sesame')}`;
  expect(redactor(secrets)(quoted)).toBe('[redacted] [redacted] [redacted]');
});

test.each([
  [{}, /NODE_EXTRA_CA_CERTS.*ca\.pem does not exist/],
  [{ 'ca.pem': 'words' }, /NODE_EXTRA_CA_CERTS.*ca\.pem holds no certificate/],
])('an unusable file of authorities is named', async (files, problem) => {
  expect(await folder().problems(files, { NODE_EXTRA_CA_CERTS: 'ca.pem' })).toEqual([expect.stringMatching(problem)]);
});

test('a damaged certificate is named', async () => {
  onTestFinished(() => useNetwork({ noProxy: [] }));
  const files = { '.env': 'NODE_EXTRA_CA_CERTS=ca.pem', 'ca.pem': rootCertificates[0].slice(0, 200) };
  await expect(useNetwork((await folder().load(files)).network)).rejects.toThrow(/ca\.pem is damaged/);
});

test('a proxy or an authority needs trust if it comes from .env, and again when the file changes', async () => {
  const { cwd, load } = folder();
  const findings = async (files, env = {}) => findingsIn({ cwd, env, config: await load(files, env) });
  const dotEnv = 'https_proxy=me:sesame@proxy.test:3128\nNODE_EXTRA_CA_CERTS=ca.pem';
  const first = await findings({ '.env': dotEnv, 'ca.pem': rootCertificates[0] });
  expect(first.map(({ shown }) => shown)).toEqual([
    'https_proxy in .env: sends requests through http://proxy.test:3128',
    `NODE_EXTRA_CA_CERTS in .env: trusts what ${cwd}/ca.pem signs`,
  ]);
  expect((await findings({ 'ca.pem': rootCertificates[1] }))[1].digest).not.toBe(first[1].digest);
  expect(await findings({}, { HTTPS_PROXY: 'own.test', NODE_EXTRA_CA_CERTS: 'ca.pem' })).toEqual([]);
});
