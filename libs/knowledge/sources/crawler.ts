import { createRequire } from 'node:module';
import type { Config } from '../../config/config.js';
import { pause, TimeoutError, withDeadline } from '../../core/time.js';
import { ToolFailure } from '../../tools/tool.js';
import { type Download, download } from '../../tools/web/download.js';

interface Robots {
  isDisallowed(url: string, agent: string): boolean | undefined;
  getCrawlDelay(agent: string): number | undefined;
}

/** Its own types describe an ES module, which it is not. */
const parseRobots: (url: string, text: string) => Robots = createRequire(import.meta.url)('robots-parser');

const AGENT = 'Agate';
const REQUEST_MS = 30_000;
/** RFC 9309 asks a crawler to read at least this much of robots.txt. */
const ROBOTS_BYTES = 512 * 1024;
const MAX_WAIT_SECONDS = 60;

/** A request that failed or was refused. The message says why. */
export class NotFetched extends Error {
  override readonly name: string = 'NotFetched';
}

/** The site does not want this address to be read. */
export class Disallowed extends NotFetched {
  override readonly name = 'Disallowed';
}

export interface Request {
  megabytes: number;
  headers?: Record<string, string>;
  /** Whether a redirect may lead there. */
  mayGoTo?(url: URL): boolean;
}

/** Fetches with `web_fetch`'s address rules, as each site's robots.txt allows and no faster than it asks. */
export interface Crawler {
  /** Throws a `NotFetched` if no answer came. */
  get(url: URL, request: Request): Promise<Download>;
  /** Whether the site of this URL still answers at all. */
  isUp(url: URL): Promise<boolean>;
}

export function createCrawler({ web: { internalHosts } }: Config, signal: AbortSignal): Crawler {
  const robotsByOrigin = new Map<string, Promise<Robots>>();
  let nextAt = 0;

  async function fetchOnce(
    url: URL,
    { megabytes, headers }: Request,
    check?: (url: URL) => Promise<void>,
  ): Promise<Download> {
    const rules = { internalHosts, fileMegabytes: megabytes, headers, check };
    try {
      return await withDeadline({ timeoutMs: REQUEST_MS, signal }, (signal) => download(url, rules, signal));
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof TimeoutError) throw new NotFetched(`${url.host} did not answer in time.`);
      // The rest of such a message advises a model.
      if (error instanceof ToolFailure) throw new NotFetched(error.message.replace(/ (Try again|Use a).*/, ''));
      throw error;
    }
  }

  /** As RFC 9309 says: with no robots.txt all may be fetched, and with one that fails nothing may. */
  async function readRobots(origin: string): Promise<Robots> {
    const url = new URL('/robots.txt', origin);
    const { status, data } = await fetchOnce(url, { megabytes: 10 });
    if (status >= 500 || status === 429)
      throw new NotFetched(`${url} answered HTTP ${status}, so nothing is fetched from that site for now.`);
    return parseRobots(url.href, status === 200 ? data.toString('utf8', 0, ROBOTS_BYTES) : '');
  }

  function robotsOf({ origin }: URL): Promise<Robots> {
    const robots = robotsByOrigin.get(origin) ?? readRobots(origin);
    robotsByOrigin.set(origin, robots);
    return robots;
  }

  async function waitForTurn(url: URL): Promise<void> {
    const delayMs = Math.min((await robotsOf(url)).getCrawlDelay(AGENT) ?? 0, MAX_WAIT_SECONDS) * 1000;
    const startAt = Math.max(nextAt, performance.now());
    nextAt = startAt + delayMs;
    if (startAt > performance.now()) await pause(startAt - performance.now(), signal);
  }

  async function get(first: URL, request: Request): Promise<Download> {
    async function check(url: URL): Promise<void> {
      if (!/^https?:$/.test(url.protocol) || request.mayGoTo?.(url) === false)
        throw new NotFetched(`It redirects to another site, ${url.host}, and is not followed. It may need a login.`);
      if ((await robotsOf(url)).isDisallowed(url.href, AGENT))
        throw new Disallowed("The site's robots.txt disallows it. Allow it there for the user agent Agate.");
    }
    await check(first);
    await waitForTurn(first);
    const answer = await fetchOnce(first, request, check);
    if (answer.status !== 429) return answer;
    const seconds = Math.min(Number(answer.headers.get('retry-after') ?? Number.NaN), MAX_WAIT_SECONDS);
    nextAt = Math.max(nextAt, performance.now() + (Number.isNaN(seconds) ? 5 : seconds) * 1000);
    await waitForTurn(first);
    return fetchOnce(first, request, check);
  }

  return {
    get,
    isUp: ({ origin }) =>
      readRobots(origin).then(
        () => true,
        () => false,
      ),
  };
}
