import { z } from 'zod';
import type { WebConfig } from '../../config/config.js';
import { clip } from '../../core/text.js';
import { defineTool, said, type Tool, ToolFailure } from '../tool.js';
import { readBody, requestFailure } from './body.js';
import { WEB_SEARCH } from './manifests.js';

const MAX_RESULTS = 8;
const SNIPPET_CHARACTERS = 500;
const REPLY_MIB = 2;

type Search = NonNullable<WebConfig['search']>;

const hit = z.object({ url: z.string(), title: z.string().nullish() });
const snippet = z.string().nullish();
type Hit = z.infer<typeof hit> & { content?: string | null };

interface Engine {
  url: URL;
  headers: Record<string, string>;
  reply: z.ZodType<Hit[]>;
  /** What the operator should look at when the engine refuses us. */
  whenRefused: string;
}

/** Brave leaves `web` out when nothing was found. */
const braveReply = z
  .object({ web: z.object({ results: z.array(hit.extend({ description: snippet })) }).nullish() })
  .transform(({ web }) => (web?.results ?? []).map(({ description, ...rest }) => ({ ...rest, content: description })));

const searxngReply = z
  .object({ results: z.array(hit.extend({ content: snippet })) })
  .transform(({ results }) => results);

function engineFor(search: Search, q: string): Engine {
  const url = new URL(search.url);
  url.searchParams.set('q', q);
  if (search.engine === 'brave') {
    url.searchParams.set('count', String(MAX_RESULTS));
    url.searchParams.set('text_decorations', 'false');
    const headers = { 'x-subscription-token': search.apiKey ?? '' };
    return { url, headers, reply: braveReply, whenRefused: 'check BRAVE_API_KEY' };
  }
  url.pathname = url.pathname.replace(/(\/search)?\/?$/, '/search');
  url.searchParams.set('format', 'json');
  return { url, headers: {}, reply: searxngReply, whenRefused: "add json to search.formats in SearXNG's settings" };
}

export async function searchWeb(search: Search, query: string, signal: AbortSignal): Promise<Hit[]> {
  const { url, headers, reply, whenRefused } = engineFor(search, query);
  // A redirect would take the key along.
  const response = await fetch(url, {
    headers: { ...headers, accept: 'application/json' },
    redirect: 'manual',
    signal,
  });
  const body = await readBody(response, REPLY_MIB);
  const { status } = response;
  if (status === 429 || status >= 500) throw new ToolFailure(`The search service is busy (HTTP ${status}). Try later.`);
  if (status >= 400 && status !== 404) {
    throw new ToolFailure(
      `The search was refused (HTTP ${status}). If a short query is too, the operator must ${whenRefused}.`,
    );
  }
  try {
    return reply.parse(JSON.parse(response.ok ? body.toString() : ''));
  } catch {
    throw new ToolFailure(
      `The reply (HTTP ${status}) holds no search results. The operator must check web.search.url.`,
    );
  }
}

const entry = ({ title, url, content }: Hit): string =>
  [title, url, clip(content ?? '', SNIPPET_CHARACTERS)].filter(Boolean).join('\n');

export const webSearchTool = (search: Search): Tool =>
  defineTool({
    ...WEB_SEARCH,
    description: 'Search the web.',
    input: z.strictObject({ query: z.string().trim().min(1).max(400) }),
    async run({ query }, _, signal) {
      const hits = await searchWeb(search, query, signal).catch((error: unknown) => {
        throw requestFailure(error, 'The search service', signal);
      });
      return said(hits.slice(0, MAX_RESULTS).map(entry).join('\n\n') || 'No results. Try other words.');
    },
  });
