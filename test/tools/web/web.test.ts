import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { isListed, isPublicAddress } from '../../../libs/tools/web/address-rule.js';
import { sendJson, serve } from '../../fakes/http.js';
import { pdfOf, site } from '../site.js';

async function server(handle) {
  const requests = [];
  const { url, close } = await serve((request, response) => {
    requests.push(request);
    return handle(request, response);
  });
  onTestFinished(close);
  return { url, host: new URL(url).host, requests };
}

const sends =
  (type, body, status = 200) =>
  (_, response) =>
    response.writeHead(status, { 'content-type': type }).end(body);
const redirects = (location) => (_, response) => response.writeHead(302, { location }).end();

async function fetchFrom(handle, signal) {
  const { url, host } = await server(handle);
  const { call } = await site({ config: { web: { internalHosts: [host] } } });
  return { url, ...(await call('web_fetch', { url }, signal)) };
}

test('only public addresses pass the rule', () => {
  const special = `0.0.0.0 127.0.0.1 127.1 2130706433 10.1.2.3 172.31.0.1 192.168.0.1 169.254.169.254 100.100.100.200
    168.63.129.16 192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:10.0.0.1 fe80::1%eth0 fec0::1
    fd00:ec2::254 ff02::1 64:ff9b::a00:1 2002:a00:1:: 2001::1 2001:db8::1 example.com`;
  expect(special.split(/\s+/).filter(isPublicAddress)).toEqual([]);
  expect(['1.1.1.1', '172.32.0.1', '2606:4700::1111'].map(isPublicAddress)).toEqual([true, true, true]);
  fc.assert(
    fc.property(fc.ipV4(), (ip) => isPublicAddress(ip) === isPublicAddress(`::ffff:${ip}`)),
    { seed: 5 },
  );
});

test.each([
  ['wiki', 'https://WIKI:8443/a', true],
  ['wiki:443', 'https://wiki/', true],
  ['wiki:80', 'https://wiki/', false],
  ['wiki:8443', 'http://wiki:8444/', false],
  ['wiki', 'http://wiki.example.com/', false],
  ['[::1]', 'http://[0::1]:9/', true],
])('the entry %s and %s: listed is %s', (entry, url, listed) => {
  expect(isListed(new URL(url), [entry])).toBe(listed);
});

test('a local server is not reached by address, by name or by redirect', async () => {
  const local = await server(sends('text/plain', 'private'));
  const { port } = new URL(local.url);
  const { call } = await site();
  for (const host of ['127.0.0.1', 'localhost', '0x7f.1', '[::ffff:127.0.0.1]']) {
    const url = `http://${host}:${port}/`;
    expect((await call('web_fetch', { url })).failure).toContain('not a public address');
    expect((await fetchFrom(redirects(url))).failure).toContain('not a public address');
  }
  expect(local.requests).toEqual([]);
});

test('a page comes whole but for its menus, with its links, tables and figures', async () => {
  const prose = `<p>${'Quinces ripen late, and keep well in a cool room. '.repeat(12)}</p>`;
  const html = `<!doctype html><html><head><title>Quince</title><script>track()</script></head><body>
    <nav><a href="/">Menu</a></nav><article>${prose}${prose}<p>See <a href="../jam?a=1&amp;b">jam</a>.</p>
    <table><tr><th>Kind</th><th>Days</th></tr><tr><td>Vranja</td><td>12</td></tr></table></article>
    <aside>Sold out</aside><dl><dt>Box 1</dt><dd><del>99</del><ins>79</ins></dd></dl>10<sup>6</sup></body></html>`;
  const { text, url } = await fetchFrom((request, response) =>
    (request.url === '/' ? redirects('/fruit/quince') : sends('text/html', html))(request, response),
  );
  expect(text).toContain(`[Redirected to ${url}/fruit/quince]\nQuince\n\nQuinces ripen`);
  expect(text).toContain(`jam [${url}/jam?a=1&b]`);
  expect(text).toMatch(/Kind \| Days.*\nVranja \| 12/);
  expect(text).toMatch(/Sold out\s+Box 1\n~~99~~ 79\n10\^6$/);
  expect(text).not.toMatch(/track|Menu/);
});

test('a fragment, another charset, JSON and a mislabelled PDF are read', async () => {
  const latin = Buffer.from('<h1>Café</h1><style>p{}</style>', 'latin1');
  expect((await fetchFrom(sends('text/html; charset=ISO-8859-1', latin))).text).toBe(
    '[Decoded as windows-1252.]\nCafé',
  );
  expect((await fetchFrom(sends('application/json', '{"a":"<b>"}'))).text).toBe('{"a":"<b>"}');
  expect((await fetchFrom(sends('text/html', pdfOf('Annual report')))).text).toContain('Annual report');
});

test('a fetch that fails says why', async () => {
  const packed = gzipSync(Buffer.alloc(21 * 2 ** 20));
  const cases = [
    [sends('text/plain', 'No such page', 404), /HTTP 404.*No such page/s],
    [redirects('/'), /more than 10 times/],
    [redirects('ftp://127.0.0.1/'), /Only http and https/],
    [(_, response) => response.writeHead(200, { 'content-length': 2 ** 30 }).write('x'), /20 MiB/],
    [(_, response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(packed), /20 MiB/],
    [(_, response) => response.destroy(), /could not be read/],
    [sends('application/zip', Buffer.from([80, 75, 3, 4, 0])), /format is application\/zip/],
  ];
  for (const [handle, cause] of cases) expect((await fetchFrom(handle)).failure).toMatch(cause);
  const stop = new AbortController();
  expect((await fetchFrom(() => stop.abort(), stop.signal)).failure).toContain('did not answer in time');
  expect((await (await site()).call('web_fetch', { url: 'no url' })).failure).toContain('https://');
});

async function searchWith(engine, handle) {
  const { url, requests } = await server(handle);
  const { call } = await site({ config: { web: { search: { engine, url } } }, env: { BRAVE_API_KEY: 'brave-key' } });
  const result = await call('web_search', { query: 'a&b 梨' });
  return { ...result, requests, asked: new URL(requests[0].url, url) };
}
const replies =
  (value, status = 200) =>
  (_, response) =>
    sendJson(response, status, value);

test('Brave and SearXNG give the same kind of result', async () => {
  const hit = { title: 'Pears', url: 'https://example.com/' };
  const brave = await searchWith('brave', replies({ web: { results: [{ ...hit, description: 'Sweet.' }] } }));
  const searxng = await searchWith('searxng', replies({ results: [{ ...hit, content: 'Sweet.' }] }));
  for (const { text, asked } of [brave, searxng]) {
    expect([text, asked.searchParams.get('q')]).toEqual(['Pears\nhttps://example.com/\nSweet.', 'a&b 梨']);
  }
  expect(brave.requests[0].headers['x-subscription-token']).toBe('brave-key');
  expect([searxng.asked.pathname, searxng.asked.searchParams.get('format')]).toEqual(['/search', 'json']);
  expect((await searchWith('brave', replies({ type: 'search' }))).text).toContain('No results');
});

test('a search that fails names the remedy, and its key follows no redirect', async () => {
  expect((await searchWith('brave', replies({}, 401))).failure).toContain('BRAVE_API_KEY');
  expect((await searchWith('brave', replies({}, 429))).failure).toContain('Try later');
  expect((await searchWith('searxng', replies({}, 403))).failure).toContain('search.formats');
  expect((await searchWith('searxng', sends('text/html', '<p>'))).failure).toContain('web.search.url');
  const moved = await searchWith('brave', redirects('/elsewhere'));
  expect([moved.failure, moved.requests.length]).toEqual([expect.stringContaining('HTTP 302'), 1]);
});

test('without an engine or its key there is no web_search', async () => {
  expect((await site()).tool('web_search')).toBeUndefined();
  const { tool, logged } = await site({ config: { web: { search: { engine: 'brave', url: 'http://127.0.0.1:1' } } } });
  expect([tool('web_search'), logged[0].msg]).toEqual([undefined, expect.stringContaining('BRAVE_API_KEY')]);
});
