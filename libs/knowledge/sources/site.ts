import { z } from 'zod';
import type { Config } from '../../config/config.js';
import { redactor } from '../../core/secrets.js';
import { clip } from '../../core/text.js';
import { breather } from '../../core/time.js';
import type { Problem } from '../../store/knowledge/sources.js';
import { type Crawler, createCrawler, Disallowed, NotFetched } from './crawler.js';
import { isMedia, type Listing, type Loaded, UnreadableSource } from './listing.js';
import { parseSitemap, SITEMAP_MEGABYTES, type Sitemap } from './sitemap.js';

const MAX_PAGES = 50_000;
const MAX_SITEMAPS = 500;
const MAX_URL_CHARACTERS = 2048;
const REQUESTS_AT_ONCE = 4;
/** After this many pages in a row have failed, the site is asked whether it is there at all. */
const FAILURES_IN_A_ROW = 8;
/** A `lastmod` with no time of day says nothing of a second change on that day, in whichever zone. */
const DATE_SETTLES_MS = 2 * 86_400_000;

/** A page's stamp: its `lastmod` in the sitemap, its ETag and its Last-Modified. Each may be empty. */
const stampSchema = z.tuple([z.string(), z.string(), z.string()]);

/** `www.` and the scheme make no other site. */
const siteOf = ({ host }: URL): string => host.replace(/^www\./, '');

const isSettled = (lastmod: string): boolean =>
  lastmod.length > 10 || Math.abs(Date.now() - Date.parse(lastmod)) > DATE_SETTLES_MS;

interface Site {
  crawler: Crawler;
  isOwn(url: URL): boolean;
  /** Each page's `lastmod`, by its URL. */
  pages: Map<string, string>;
  megabytes: number;
}

async function loadPage({ crawler, isOwn, pages, megabytes }: Site, page: string, known: string): Promise<Loaded> {
  const lastmod = pages.get(page) ?? '';
  const [lastmodBefore, etag, modified] = known ? stampSchema.parse(JSON.parse(known)) : [];
  if (lastmod && lastmod === lastmodBefore) return { is: 'unchanged' };
  // Last-Modified counts whole seconds, so it is not asked where the sitemap says that the page has changed.
  const headers: Record<string, string> = {};
  if (etag) headers['if-none-match'] = etag;
  else if (modified && !lastmod) headers['if-modified-since'] = modified;
  try {
    const answer = await crawler.get(new URL(page), { megabytes, headers, mayGoTo: isOwn });
    const { url, status, contentType, data } = answer;
    if (status === 304 && known) return { is: 'unchanged' };
    const message = `The site answered HTTP ${status}.`;
    if (status !== 200) return { is: status === 404 || status === 410 ? 'gone' : 'unreadable', message };
    if (url.href !== page && pages.has(url.href)) return { is: 'gone' };
    const validators = ['etag', 'last-modified'].map((name) => answer.headers.get(name) ?? '');
    const stamp = JSON.stringify([lastmod, ...validators]);
    return { is: 'read', stamp, data, source: { name: url.pathname, contentType, url: url.href } };
  } catch (error) {
    if (!(error instanceof NotFetched)) throw error;
    return { is: error instanceof Disallowed ? 'gone' : 'unreadable', message: error.message };
  }
}

/** Gives the sitemap and where it was found, or says why it cannot be read. */
async function readSitemap(
  crawler: Crawler,
  address: string,
  mayGoTo?: Site['isOwn'],
): Promise<(Sitemap & { url: URL }) | string> {
  try {
    const { url, status, data } = await crawler.get(new URL(address), { megabytes: SITEMAP_MEGABYTES, mayGoTo });
    return status === 200 ? { ...(await parseSitemap(data)), url } : `The site answered HTTP ${status}.`;
  } catch (error) {
    if (error instanceof NotFetched || error instanceof UnreadableSource) return error.message;
    throw error;
  }
}

/** Lists the pages that a sitemap names on its own site, through any index of sitemaps. */
export async function listSite(sitemap: string, config: Config, signal: AbortSignal): Promise<Listing> {
  const redact = redactor(config.secrets);
  const unreadable = (why: string): UnreadableSource => new UnreadableSource(redact(`${sitemap}: ${why}`));
  const crawler = createCrawler(config, signal);
  const root = await readSitemap(crawler, sitemap);
  if (typeof root === 'string') throw unreadable(root);
  const sites = [siteOf(new URL(sitemap)), siteOf(root.url)];
  const isOwn = (url: URL): boolean => /^https?:$/.test(url.protocol) && sites.includes(siteOf(url));

  const pages = new Map<string, string>();
  const sitemaps = new Set([sitemap]);
  const problems: Problem[] = [];
  const foreign = { count: 0, example: '' };
  const breathe = breather();
  for (const address of sitemaps) {
    const read = address === sitemap ? root : await readSitemap(crawler, address, isOwn);
    if (typeof read === 'string') {
      problems.push({ document: redact(address), message: read });
      continue;
    }
    for (const { loc, lastmod } of read.entries) {
      await breathe();
      const url = loc.length > MAX_URL_CHARACTERS ? null : URL.parse(loc, read.url.href);
      if (!url || !isOwn(url) || url.username || url.password) {
        if (foreign.count++ === 0) foreign.example = clip(url ? url.origin + url.pathname : loc, 200);
        continue;
      }
      url.hash = '';
      if (read.isIndex) sitemaps.add(url.href);
      else if (!isMedia(url.pathname)) pages.set(url.href, isSettled(lastmod) ? clip(lastmod, 100) : '');
      if (pages.size > MAX_PAGES || sitemaps.size > MAX_SITEMAPS)
        throw unreadable(`It has over ${MAX_PAGES} pages or ${MAX_SITEMAPS} sitemaps. Use one for a part of the site.`);
    }
  }
  const isPartial = problems.length > 0;
  if (foreign.count > 0) {
    const message = `Addresses that are not on its own site are left out: ${foreign.count}, such as ${foreign.example}.`;
    problems.push({ document: redact(sitemap), message });
  }
  // A site that is being rebuilt may serve an empty sitemap.
  if (pages.size === 0) throw unreadable(`It names no page of its own site. ${problems[0]?.message ?? ''}`.trim());

  const site = { crawler, isOwn, pages, megabytes: config.limits.fileMegabytes };
  let failures = 0;
  async function load(page: string, known: string): Promise<Loaded> {
    const loaded = await loadPage(site, page, known);
    if (loaded.is === 'read') failures = 0;
    if (loaded.is === 'unreadable' && ++failures % FAILURES_IN_A_ROW === 0 && !(await crawler.isUp(new URL(page))))
      throw unreadable(`The site has stopped answering. ${loaded.message}`);
    return loaded;
  }
  const entries = [...pages.keys()].map((name) => ({ name, load: (known: string) => load(name, known) }));
  return { entries, problems, mayStillHave: () => isPartial, atOnce: REQUESTS_AT_ONCE };
}
