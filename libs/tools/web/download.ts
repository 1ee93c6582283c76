import { type LookupAddress, lookup } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import { Agent, type Dispatcher, fetch } from 'undici';
import type { TakeRoom } from '../../core/byte-budget.js';
import { proxyDispatcher } from '../../core/network/dispatcher.js';
import { proxyFor } from '../../core/network/network.js';
import { bareHost } from '../../core/network/route.js';
import { withDeadline } from '../../core/time.js';
import { ToolFailure } from '../tool.js';
import { isListed, isPublicAddress, isPublicName } from './address-rule.js';
import { readBody, requestFailure } from './body.js';

const MAX_REDIRECTS = 10;
const LOOKUP_TIMEOUT_MS = 30_000;
const REDIRECTS = [301, 302, 303, 307, 308];
const HEADERS = { 'user-agent': 'Mozilla/5.0 (compatible; Agate)', accept: 'text/html, text/*;q=0.9, */*;q=0.8' };

export interface Download {
  /** After redirects. */
  url: URL;
  status: number;
  contentType: string;
  headers: Pick<Headers, 'get'>;
  data: Buffer;
}

interface Rules {
  internalHosts: readonly string[];
  fileMegabytes: number;
  takeRoom?: TakeRoom;
  /** Sent besides the usual ones. */
  headers?: Record<string, string>;
  /** Called before each request, and so for each redirect. It refuses one by throwing. */
  check?(url: URL): Promise<void>;
}

const notPublic = (host: string): ToolFailure =>
  new ToolFailure(`${host} is not a public address. Only the operator can allow it, under web.internalHosts.`);

/** The socket connects to what this returns, so a name cannot change its address between the check and the use. */
const publicLookup: LookupFunction = (hostname, options, done) =>
  lookup(hostname, { ...options, all: true }, (error, found) => {
    if (error) return done(error, []);
    const addresses = found.filter(({ address }) => isPublicAddress(address));
    const [first] = addresses;
    if (!first) return done(notPublic(hostname), []);
    return options.all ? done(null, addresses) : done(null, first.address, first.family);
  });

/**
 * A proxy looks the name up for itself and may pick any of its addresses, so all that this machine finds must be public.
 * Many networks with a proxy resolve no outside name, and then only the name itself can be judged.
 */
async function checkForProxy(host: string, signal: AbortSignal): Promise<void> {
  if (!isPublicName(host)) throw notPublic(host);
  const found = await withDeadline(
    { timeoutMs: LOOKUP_TIMEOUT_MS, signal },
    () =>
      new Promise<LookupAddress[]>((resolve) => lookup(host, { all: true }, (error, all) => resolve(error ? [] : all))),
  );
  if (!found.every(({ address }) => isPublicAddress(address))) throw notPublic(host);
}

async function dispatcherFor(url: URL, internalHosts: readonly string[], signal: AbortSignal): Promise<Dispatcher> {
  if (!['http:', 'https:'].includes(url.protocol)) throw new ToolFailure('Only http and https URLs can be fetched.');
  if (url.username || url.password) throw new ToolFailure('A URL with a login cannot be fetched. Remove the login.');
  const proxy = proxyFor(url);
  if (isListed(url, internalHosts)) return proxy ? proxyDispatcher(proxy) : new Agent();
  // An address written out is never looked up.
  const host = bareHost(url.hostname);
  if (isIP(host) !== 0 && !isPublicAddress(host)) throw notPublic(url.hostname);
  if (!proxy) return new Agent({ connect: { lookup: publicLookup } });
  if (isIP(host) === 0) await checkForProxy(host, signal);
  return proxyDispatcher(proxy);
}

/** One request, on a connection of its own. A redirect gives the next URL. */
async function request(
  url: URL,
  { internalHosts, fileMegabytes, takeRoom, headers: extra }: Rules,
  signal: AbortSignal,
): Promise<Download | URL> {
  let dispatcher: Dispatcher | undefined;
  try {
    dispatcher = await dispatcherFor(url, internalHosts, signal);
    const response = await fetch(url, { dispatcher, signal, headers: { ...HEADERS, ...extra }, redirect: 'manual' });
    const { status, headers } = response;
    const location = headers.get('location');
    if (location !== null && REDIRECTS.includes(status)) return new URL(location, url);
    return {
      url,
      status,
      contentType: headers.get('content-type') ?? '',
      headers,
      data: await readBody(response, fileMegabytes, takeRoom),
    };
  } catch (error) {
    throw requestFailure(error, url.host, signal);
  } finally {
    await dispatcher?.destroy();
  }
}

/** A GET that reaches only public addresses and listed hosts, on every redirect too. */
export async function download(first: URL, rules: Rules, signal: AbortSignal): Promise<Download> {
  let url = first;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    await rules.check?.(url);
    const result = await request(url, rules, signal);
    if (!(result instanceof URL)) return result;
    url = result;
  }
  throw new ToolFailure(`The page redirects more than ${MAX_REDIRECTS} times. Use another source.`);
}
