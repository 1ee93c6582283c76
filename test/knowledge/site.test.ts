import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { parseSitemap } from '../../libs/knowledge/sources/sitemap.js';
import { library } from './library.js';

const page = (text, headers = {}) => [200, `<html><body><nav>menu</nav><h1>Fruit</h1><p>${text}</p>`, headers];
const urlset = (...urls) =>
  `<urlset>${urls.map(([loc, lastmod]) => `<url><loc>${loc}</loc><lastmod>${lastmod ?? ''}</lastmod></url>`).join('')}</urlset>`;

async function serve() {
  const site = { origin: '', routes: {}, asked: [], isDown: false };
  const server = createServer((request, response) => {
    if (site.isDown) return void request.destroy();
    site.asked.push(request.url);
    const route = site.routes[request.url] ?? [404];
    const [status, body, headers = {}] = typeof route === 'function' ? route() : route;
    const isSame = headers.etag && headers.etag === request.headers['if-none-match'];
    response.writeHead(isSame ? 304 : status, { 'content-type': 'text/html', ...headers }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  site.origin = `http://127.0.0.1:${server.address().port}`;
  return site;
}

async function withSite(internalHosts = ['127.0.0.1']) {
  const site = await serve();
  const knowledge = { site: { sitemap: `${site.origin}/sitemap.xml` } };
  const l = await library({}, { knowledge, web: { internalHosts }, agents: { default: { knowledge: ['site'] } } });
  const list = (...pages) => [200, urlset(...pages.map(([path, lastmod]) => [site.origin + path, lastmod]))];
  const paths = async (query) => (await l.found(query)).map((url) => url.replace(site.origin, '')).sort();
  return { site, l, list, paths };
}

test('pages are read through an index and gzip, and again only when they have changed', async () => {
  const { site, l, list, paths } = await withSite();
  const pages = (lastmod) => [200, gzipSync(list(['/dated', lastmod], ['/tagged'], ['/next.js#top'])[1])];
  site.routes = {
    '/sitemap.xml': [
      200,
      `<sitemapindex>${['pages.gz', 'sitemap.xml'].map((name) => `<sitemap><loc>${site.origin}/${name}</loc></sitemap>`).join('')}</sitemapindex>`,
    ],
    '/pages.gz': pages('2020-01-01'),
    '/dated': page('apple'),
    '/tagged': page('banana', { etag: '"1"' }),
    '/next.js': page('cherry'),
  };
  expect(await l.sync()).toMatchObject({ added: 3 });
  expect(await l.search('cherry menu')).toMatchObject([
    { url: `${site.origin}/next.js`, titles: ['Fruit'], text: 'cherry' },
  ]);

  Object.assign(site.routes, { '/dated': page('olive'), '/tagged': page('olive', { etag: '"1"' }) });
  expect(await l.sync()).toMatchObject({ unchanged: 3 });
  Object.assign(site.routes, {
    '/pages.gz': pages('2020-01-02'),
    '/tagged': page('olive', { etag: '"2"' }),
    '/next.js': [404],
  });
  expect(await l.sync()).toMatchObject({ changed: 2, removed: 1 });
  expect(await paths('fruit')).toEqual(['/dated', '/tagged']);

  site.routes['/pages.gz'] = [500];
  expect([await l.sync(), await paths('olive')]).toEqual([undefined, ['/dated', '/tagged']]);
});

test('a site that is down, in whichever way, keeps its pages', async () => {
  const { site, l, list, paths } = await withSite();
  const up = { '/sitemap.xml': list(['/a']), '/a': page('apple') };
  site.routes = up;
  await l.sync();
  for (const [routes, message] of [
    [{ '/robots.txt': [503] }, 'robots.txt answered HTTP 503'],
    [{ '/sitemap.xml': [404] }, 'HTTP 404'],
    [{ '/sitemap.xml': page('Back soon') }, 'no sitemap'],
    [{ '/sitemap.xml': list() }, 'names no page'],
    [{ '/sitemap.xml': [200, list(['/b'])[1].slice(0, -4)] }, 'cut short'],
    [{ '/a': [502] }, 'HTTP 502'],
  ]) {
    site.routes = { ...up, ...routes };
    await l.sync();
    const { failure, problems } = await l.state();
    expect([failure ?? problems[0].message, await paths('apple')]).toEqual([expect.stringContaining(message), ['/a']]);
  }
  const goDown = () => {
    site.isDown = true;
    return [502];
  };
  site.routes = { '/sitemap.xml': list(...Array.from({ length: 40 }, (_, at) => [`/${at}`])), '/0': goDown };
  await l.sync();
  expect([(await l.state()).failure, await paths('apple')]).toEqual([
    expect.stringContaining('stopped answering'),
    ['/a'],
  ]);
});

test('what robots.txt disallows and what is on another site is never asked for, even by a redirect', async () => {
  const { site, l, paths } = await withSite();
  const other = await serve();
  const own = ['/open', '/private/a', '/to-private', '/to-other', '/to-open', '/busy'].map((path) => [
    site.origin + path,
  ]);
  const busy = [page('apple'), [429, '', { 'retry-after': '0' }]];
  site.routes = {
    '/robots.txt': [200, 'User-agent: *\nDisallow: /\n\nUser-agent: agate\nDisallow: /private'],
    '/sitemap.xml': [200, urlset(...own, [`${other.origin}/a`])],
    '/open': page('apple'),
    '/busy': () => busy.pop(),
    '/to-private': [302, '', { location: '/private/b' }],
    '/to-other': [302, '', { location: `${other.origin}/b` }],
    '/to-open': [301, '', { location: '/open' }],
  };
  await l.sync();
  expect(await paths('apple')).toEqual(['/busy', '/open']);
  expect([site.asked.filter((path) => path.startsWith('/private')), other.asked]).toEqual([[], []]);
  expect((await l.state()).problems.map(({ document }) => document.replace(site.origin, ''))).toEqual([
    '/sitemap.xml',
    '/private/a',
    '/to-private',
    '/to-other',
  ]);
});

test('an address that is not public needs web.internalHosts', async () => {
  const { site, l } = await withSite([]);
  await l.sync();
  expect([(await l.state()).failure, site.asked]).toEqual([expect.stringContaining('web.internalHosts'), []]);
});

test.for([
  '\ufeff\n<?xml version="1.0"?><urlset><url><loc>\n https://a.example/?a&amp;b </loc><image:image><image:loc>x</image:loc></image:image></url></urlset>',
  '<s:urlset><s:url><s:loc><![CDATA[https://a.example/?a&b]]></s:loc></s:url></s:urlset>',
  'https://a.example/?a&b\r\n',
])('the sitemap %j names one page', async (text) => {
  expect((await parseSitemap(Buffer.from(text))).entries).toEqual([{ loc: 'https://a.example/?a&b', lastmod: '' }]);
});
