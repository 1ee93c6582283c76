import type { z } from 'zod';
import { pathFrom } from './agents-schema.js';
import type { KnowledgeSource } from './config.js';
import { durationMs, httpUrl, refuse, section, text } from './fields.js';

const FOLDER_REFRESH_MS = 60_000;
const SITE_REFRESH_MS = 6 * 3_600_000;
const EXAMPLE = 'https://wiki.example.org/{path}';

/** It is kept as typed, since a parser of URLs would escape the braces. */
const linkTemplate: z.ZodType<string> = text(`a URL such as "${EXAMPLE}"`).transform((typed, context) => {
  const filled = typed.replaceAll('{path}', 'path');
  const problem = httpUrl.safeParse(filled).error?.issues[0]?.message;
  if (problem) return refuse(context, problem);
  if (/^https?:\/\/+[^/?#]*\{path\}/i.test(typed)) return refuse(context, `Put a slash before {path}: "${EXAMPLE}".`);
  if (filled === typed || /[{}]/.test(filled))
    return refuse(context, `Write {path}, and no other braces, where a file's path goes: "${EXAMPLE}".`);
  return typed;
});

const folderPath = (folder: string): z.ZodType<string> =>
  text('the path of a folder')
    .refine((path) => !/^https?:\/\//i.test(path), 'This is a URL. For a site, write sitemap in the place of path.')
    .pipe(pathFrom(folder));

export const sourceSchema = (folder: string): z.ZodType<KnowledgeSource> =>
  section({
    path: folderPath(folder).optional().describe('A folder of documents.'),
    url: linkTemplate
      .optional()
      .describe("Makes the links to that folder's files, with `{path}` in the place of a file's path."),
    sitemap: httpUrl.optional().describe("The URL of a site's sitemap."),
    refresh: durationMs
      .optional()
      .describe('How often Agate looks for changes. By default `1m` for a folder and `6h` for a site.'),
  }).transform(({ path, url, sitemap, refresh }, context): KnowledgeSource => {
    if (path && !sitemap) return { kind: 'folder', path, url, refreshMs: refresh ?? FOLDER_REFRESH_MS };
    if (!sitemap || path) return refuse(context, 'Write either path, for a folder, or sitemap, for a site.');
    if (url) return refuse(context, "A site's pages are their own links. Remove url, which goes with path.", ['url']);
    return { kind: 'sitemap', sitemap, refreshMs: refresh ?? SITE_REFRESH_MS };
  });
