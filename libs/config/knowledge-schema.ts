import type { z } from 'zod';
import { pathFrom } from './agents-schema.js';
import type { KnowledgeSource } from './config.js';
import { durationMs, httpUrl, refuse, section, text } from './fields.js';

export const sourceSchema = (folder: string): z.ZodType<KnowledgeSource> =>
  section({
    path: pathFrom(folder).optional(),
    url: text('a URL with {path} in it').optional(),
    sitemap: httpUrl.optional(),
    refresh: durationMs.optional(),
  }).transform(({ path, url, sitemap, refresh }, context): KnowledgeSource => {
    if (path && !sitemap) return { kind: 'folder', path, url, refreshMs: refresh ?? 60_000 };
    if (sitemap && !path) return { kind: 'sitemap', sitemap, refreshMs: refresh ?? 6 * 3_600_000 };
    return refuse(context, 'Write either path, for a folder, or sitemap, for a site.');
  });
