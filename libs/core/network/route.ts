import { BlockList, isIP } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';

export interface ProxySetting {
  /** The variable that names it, in the letter case that was used. */
  variable: string;
  /** With its scheme, and with its login if it has one. */
  url: string;
}

/** How this machine reaches others. */
export interface Network {
  /** For `https:` and `wss:` addresses. */
  httpsProxy?: ProxySetting;
  /** For `http:` and `ws:` addresses. */
  httpProxy?: ProxySetting;
  /** The entries of NO_PROXY. */
  noProxy: string[];
  /** The certificates that are trusted besides Node's own, as PEM. */
  authorities?: { file: string; pem: string };
}

/** Each way in which an error or a program's output may quote a proxy's login. */
export function loginIn(url: string): string[] {
  const login = /^(?:\w+:\/\/)?(.+)@/s.exec(url)?.[1];
  if (login === undefined) return [];
  const written = [login, login.slice(login.indexOf(':') + 1)].filter(Boolean);
  const header = Buffer.from(percentDecode(login.includes(':') ? login : `${login}:`)).toString('base64');
  return [...written, ...written.map((each) => percentDecode(each)), header];
}

export const isSecure = ({ protocol }: URL): boolean => protocol === 'https:' || protocol === 'wss:';

/** A host's name or address, without the brackets of IPv6 or a final dot. */
export const bareHost = (host: string): string => host.replace(/^\[|\]$|\.$/g, '');

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 4 ? 'ipv4' : 'ipv6');

/** `pattern` is a domain, which includes its subdomains, or an address, or a range such as `10.0.0.0/8`. */
function matches(host: string, pattern: string): boolean {
  const [, address = '', prefix] = /^(.*?)(?:\/(\d+))?$/s.exec(pattern) ?? [];
  if (!isIP(address)) return !isIP(host) && `.${host}`.endsWith(`.${pattern.replace(/^\*?\.?/, '')}`);
  const width = isIP(address) === 4 ? 32 : 128;
  const bits = Number(prefix ?? width);
  if (!isIP(host) || bits > width) return false;
  const range = new BlockList();
  range.addSubnet(address, bits, familyOf(address));
  return range.check(host, familyOf(host));
}

function isExempt(url: URL, entry: string): boolean {
  if (entry === '*') return true;
  const [, host = entry, port] = (isIP(entry) ? null : /^(.+):(\d+)$/.exec(entry)) ?? [];
  if (port !== undefined && Number(port) !== Number(url.port || (isSecure(url) ? 443 : 80))) return false;
  return matches(bareHost(url.hostname), bareHost(host.toLowerCase()));
}

const isAmong = (patterns: string[], { hostname }: URL): boolean =>
  patterns.some((pattern) => matches(bareHost(hostname), pattern));

export const isLoopback = (url: URL): boolean => isAmong(['localhost', '127.0.0.0/8', '0.0.0.0', '::1'], url);

/** Where a cloud hands a machine its own credentials. Asked by a proxy, it would answer with the proxy's. */
const isLinkLocal = (url: URL): boolean => isAmong(['169.254.0.0/16', 'fe80::/10'], url);

/**
 * The one rule for which proxy a URL goes through. It is curl's, except that a proxy on another machine is not asked
 * for this machine's loopback, which it cannot reach.
 */
export function chooseProxy({ httpsProxy, httpProxy, noProxy }: Network, url: URL): URL | undefined {
  const setting = isSecure(url) ? httpsProxy : httpProxy;
  if (!setting || isLinkLocal(url) || noProxy.some((entry) => isExempt(url, entry))) return undefined;
  const proxy = new URL(setting.url);
  return isLoopback(url) && !isLoopback(proxy) ? undefined : proxy;
}
