import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chooseProxy } from '../../libs/core/network/route.js';

const through = (url, noProxy = [], host = 'proxy.test') => {
  const network = { httpsProxy: { url: `http://${host}:1` }, httpProxy: { url: `http://${host}:2` }, noProxy };
  return chooseProxy(network, new URL(url))?.port;
};

test('each scheme has its own proxy, and a socket goes as its scheme does', () => {
  expect(['https', 'wss', 'http', 'ws'].map((scheme) => through(`${scheme}://a.test`))).toEqual(['1', '1', '2', '2']);
  const plainOnly = { httpProxy: { url: 'http://proxy.test' }, noProxy: [] };
  expect(chooseProxy(plainOnly, new URL('https://a.test'))).toBeUndefined();
});

test.each([
  ['*', 'https://a.test', true],
  ['a.test', 'https://a.test', true],
  ['A.test', 'https://x.y.a.test.', true],
  ['.a.test', 'https://a.test', true],
  ['*.a.test', 'https://x.a.test', true],
  ['a.test', 'https://nota.test', false],
  ['a.test', 'https://a.test.b.test', false],
  ['a.test:443', 'wss://a.test', true],
  ['a.test:443', 'http://a.test', false],
  ['10.0.0.0/8', 'http://10.1.2.3', true],
  ['10.0.0.0/8', 'http://11.1.2.3', false],
  ['10.0.0.0/99', 'http://10.0.0.0', false],
  ['2.3', 'http://10.1.2.3', false],
  ['fd00::1', 'http://[fd00:0::1]:8', true],
  ['[fd00::1]:8', 'http://[fd00::1]:8', true],
  ['[fd00::1]:8', 'http://[fd00::1]:9', false],
  ['fd00::/8', 'http://[fd12::1]', true],
])('NO_PROXY=%s and %s: direct is %s', (entry, url, direct) => {
  expect(through(url, [entry]) === undefined).toBe(direct);
});

test.each(['localhost', 'app.localhost', '127.0.0.1', '127.9.9.9', '[::1]', '0.0.0.0'])(
  '%s goes only through a proxy that is on this machine too',
  (host) => {
    expect(through(`http://${host}:11434`)).toBeUndefined();
    expect(through(`http://${host}:11434`, [], '127.0.0.1')).toBe('2');
    expect(through(`http://${host}:11434`, [host], '127.0.0.1')).toBeUndefined();
  },
);

test('a link-local address goes through no proxy', () => {
  expect(['169.254.7.7', '[fe80::7]'].map((host) => through(`http://${host}`, [], 'localhost'))).toEqual([
    undefined,
    undefined,
  ]);
});

test('a host that is listed goes directly, whatever else NO_PROXY holds', () => {
  const host = fc.oneof(
    fc.domain(),
    fc.ipV4(),
    fc.ipV6().map((address) => `[${address}]`),
  );
  fc.assert(
    fc.property(host, fc.array(fc.string()), (name, others) => {
      fc.pre(URL.canParse(`https://${name}`));
      return through(`https://${name}`, [...others, name]) === undefined;
    }),
    { seed: 18 },
  );
});
