import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { SaxesParser } from 'saxes';
import { codeOf, messageOf } from '../../core/errors.js';
import { clip } from '../../core/text.js';
import { breather } from '../../core/time.js';
import { UnreadableSource } from './listing.js';

/** The limit of sitemaps.org, after unpacking. */
export const SITEMAP_MEGABYTES = 50;
const CHUNK_CHARACTERS = 65_536;
const ADVICE = "Give the address of the site's sitemap.xml, which its robots.txt may name.";

export interface SitemapEntry {
  loc: string;
  lastmod: string;
}

/** An index names other sitemaps, and any other sitemap names pages. */
export interface Sitemap {
  isIndex: boolean;
  entries: SitemapEntry[];
}

async function unpacked(data: Buffer): Promise<Buffer> {
  if (data[0] !== 0x1f || data[1] !== 0x8b) return data;
  return promisify(gunzip)(data, { maxOutputLength: SITEMAP_MEGABYTES * 2 ** 20 }).catch((error: unknown) => {
    const isLarge = codeOf(error) === 'ERR_BUFFER_TOO_LARGE';
    throw new UnreadableSource(isLarge ? `It is over the limit of ${SITEMAP_MEGABYTES} MiB.` : 'Its gzip is damaged.');
  });
}

async function fromXml(text: string): Promise<Sitemap> {
  const sitemap: Sitemap = { isIndex: false, entries: [] };
  const parser = new SaxesParser();
  const open: string[] = [];
  let prefix = '';
  parser.on('opentag', ({ name }) => {
    if (open.push(name) === 2) sitemap.entries.push({ loc: '', lastmod: '' });
    if (open.length > 1) return;
    prefix = name.slice(0, name.indexOf(':') + 1);
    sitemap.isIndex = name === `${prefix}sitemapindex`;
    if (!sitemap.isIndex && name !== `${prefix}urlset`) throw new UnreadableSource(`It is no sitemap. ${ADVICE}`);
  });
  parser.on('closetag', () => open.pop());
  for (const event of ['text', 'cdata'] as const) {
    parser.on(event, (content) => {
      const entry = sitemap.entries.at(-1);
      for (const field of ['loc', 'lastmod'] as const)
        if (entry && open.length === 3 && open[2] === prefix + field) entry[field] += content.trim();
    });
  }
  const breathe = breather();
  try {
    for (let at = 0; at < text.length; at += CHUNK_CHARACTERS) {
      parser.write(text.slice(at, at + CHUNK_CHARACTERS));
      await breathe();
    }
    parser.close();
  } catch (error) {
    if (error instanceof UnreadableSource) throw error;
    throw new UnreadableSource(`Its XML is malformed or cut short (${clip(messageOf(error), 100)}).`);
  }
  return { ...sitemap, entries: sitemap.entries.filter(({ loc }) => loc) };
}

/** Reads a sitemap in XML, or one with a URL on each line, packed with gzip or not. */
export async function parseSitemap(data: Buffer): Promise<Sitemap> {
  const bytes = await unpacked(data);
  const text = new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes).trim();
  if (/^https?:\/\//i.test(text))
    return { isIndex: false, entries: text.split(/\s+/).map((loc) => ({ loc, lastmod: '' })) };
  if (!text.startsWith('<') || /^<!doctype html/i.test(text)) throw new UnreadableSource(`It is no sitemap. ${ADVICE}`);
  return fromXml(text);
}
