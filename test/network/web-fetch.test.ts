import { expect, test, vi } from 'vitest';
import { download } from '../../libs/tools/web/download.js';
import { behindProxy } from './behind.js';

// No name is really looked up, and 127.0.0.2 plays a public address.
vi.mock('node:dns', () => ({
  lookup(name, _, done) {
    const names = { 'open.test': ['127.0.0.2'], 'inside.test': ['127.0.0.1'], 'both.test': ['127.0.0.2', '127.0.0.1'] };
    done(
      names[name] ? null : new Error('ENOTFOUND'),
      names[name]?.map((address) => ({ address, family: 4 })),
    );
  },
}));
vi.mock('../../libs/tools/web/address-rule.js', async (real) => ({
  ...(await real()),
  isPublicAddress: (address) => address === '127.0.0.2',
}));

/** Each site redirects to what its query names. */
function elsewhere(req, res) {
  const location = new URL(req.url).searchParams.get('to');
  res.writeHead(location ? 302 : 200, location ? { location } : {}).end('a page');
}

const get = (url, internalHosts = []) =>
  download(new URL(url), { internalHosts, fileMegabytes: 1 }, new AbortController().signal);

test.each([
  ['a public name', 'open.test', []],
  ['a name that only the proxy can resolve', 'unknown.test', []],
  ['a listed host', 'inside.test', ['inside.test']],
])('%s is fetched through the proxy', async (_, host, internalHosts) => {
  const proxy = await behindProxy({ elsewhere });
  expect(String((await get(`http://${host}/`, internalHosts)).data)).toBe('a page');
  expect(proxy.passed).toEqual([`GET http://${host}/`]);
});

test.each(['127.0.0.1', '[::1]', 'localhost.', 'a.localhost', 'inside.test', 'both.test', 'wiki', 'wiki.internal.'])(
  'the proxy is not asked for %s, after a redirect either',
  async (host) => {
    const proxy = await behindProxy({ elsewhere });
    const url = `http://${host}:${new URL(proxy.url).port}/`;
    await expect(get(url)).rejects.toThrow('not a public address');
    await expect(get(`http://open.test/?to=${url}`)).rejects.toThrow('not a public address');
    expect(proxy.passed).toEqual([`GET http://open.test/?to=${url}`]);
  },
);

test('a host in NO_PROXY keeps the usual rule', async () => {
  const proxy = await behindProxy({ elsewhere, noProxy: ['inside.test'] });
  await expect(get(`http://inside.test:${new URL(proxy.url).port}/`)).rejects.toThrow('not a public address');
});
