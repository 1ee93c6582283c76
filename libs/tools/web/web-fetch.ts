import { MIMEType } from 'node:util';
import { z } from 'zod';
import { clip } from '../../core/text.js';
import { isPdf, isText, present, rangeArguments } from '../files/content.js';
import { defineTool, said, type Tool, ToolFailure } from '../tool.js';
import type { Download } from './download.js';
import { WEB_FETCH } from './manifests.js';

const URL_CHARACTERS = 8000;
const ERROR_CHARACTERS = 500;

function decode({ data, contentType }: Download): string {
  try {
    return new TextDecoder(new MIMEType(contentType || 'text/plain').params.get('charset') ?? 'utf-8').decode(data);
  } catch {
    throw new ToolFailure(`The page's content type, ${clip(contentType, 100)}, is not understood. Use another source.`);
  }
}

async function readable(page: Download, signal: AbortSignal): Promise<string> {
  const text = decode(page);
  if (!/html/i.test(page.contentType) && !/^\s*<(!doctype )?html/i.test(text)) return text;
  const { extractText } = await import('../files/documents/extract.js');
  return extractText({ kind: 'html', html: text, url: page.url.href }, signal);
}

export const webFetchTool = (internalHosts: readonly string[]): Tool =>
  defineTool({
    ...WEB_FETCH,
    description: 'Read a public web page, PDF or image. from and to are PDF pages.',
    input: z.strictObject({
      url: z
        .string()
        .refine((url) => url.length <= URL_CHARACTERS, `A URL has at most ${URL_CHARACTERS} characters.`)
        .refine((url) => URL.canParse(url), 'Give a whole URL, starting with https://.'),
      ...rangeArguments,
    }),
    async run({ url, ...range }, _, signal) {
      const { download } = await import('./download.js');
      const asked = new URL(url);
      const page = await download(asked, internalHosts, signal);
      const textual = !isPdf(page.data) && (/^text\/|html/i.test(page.contentType) || isText(page.data));
      if (page.status >= 300) {
        const words = textual ? clip(await readable(page, signal).catch(() => ''), ERROR_CHARACTERS) : '';
        throw new ToolFailure(
          `The server answered HTTP ${page.status}. Check the URL, or use another source.\n${words}`,
        );
      }
      if (!textual) return present(page.data, range, signal);
      const moved = page.url.href === asked.href ? '' : `[Redirected to ${page.url.href}]\n`;
      return said(moved + ((await readable(page, signal)).trim() || '[The page has no text. It may need JavaScript.]'));
    },
  });
