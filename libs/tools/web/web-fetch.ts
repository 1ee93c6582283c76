import { z } from 'zod';
import { openByteBudget, takingRoom } from '../../core/byte-budget.js';
import { textOf, textPart } from '../../core/messages.js';
import { clip } from '../../core/text.js';
import { present, rangeArguments } from '../files/content.js';
import { STORED_CHARACTERS } from '../long-result.js';
import { defineTool, type Tool, ToolFailure } from '../tool.js';
import { WEB_FETCH } from './manifests.js';

const URL_CHARACTERS = 8000;
const ERROR_CHARACTERS = 500;

const fetching = openByteBudget({ largeMiB: 40 });

export const webFetchTool = (internalHosts: readonly string[], fileMegabytes: number): Tool =>
  defineTool({
    ...WEB_FETCH,
    description: 'Read a public web page, document or image. from and to are its pages, slides, rows or lines.',
    input: z.strictObject({
      url: z
        .string()
        .refine((url) => url.length <= URL_CHARACTERS, `A URL has at most ${URL_CHARACTERS} characters.`)
        .refine((url) => URL.canParse(url), 'Give a whole URL, starting with https://.'),
      ...rangeArguments,
    }),
    run: ({ url, ...range }, _, signal) =>
      takingRoom(fetching, signal, async (takeRoom) => {
        const { download } = await import('./download.js');
        const asked = new URL(url);
        const rules = { internalHosts, fileMegabytes, takeRoom };
        const { data, status, contentType, url: found } = await download(asked, rules, signal);
        const source = { name: found.pathname, contentType, url: found.href };
        if (status >= 300) {
          const page = data.length > 0 ? await present(data, source, signal).catch(() => undefined) : undefined;
          const words = clip(textOf(page?.content ?? []), ERROR_CHARACTERS);
          throw new ToolFailure(`The server answered HTTP ${status}. Check the URL, or use another source.\n${words}`);
        }
        const result = await present(data, { ...source, range, maxCharacters: STORED_CHARACTERS }, signal);
        if (found.href === asked.href) return result;
        return { ...result, content: [textPart(`[Redirected to ${found.href}]`), ...result.content] };
      }),
  });
