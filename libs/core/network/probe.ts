import { whyRequestFailed } from '../errors.js';
import { type Finding, failed, ok, warning } from '../finding.js';
import { explainBlocked, PROXY_TIMEOUT_MS, proxyRefusal } from './failures.js';
import { proxyFor } from './network.js';
import { isSecure } from './route.js';

/**
 * Whether the proxy lets a request through to this URL's host. It asks for the head of `/`, with no key, so it opens no
 * socket and costs nothing. There is no finding for a URL that goes through no proxy.
 */
export async function checkPassage(subject: string, address: string): Promise<Finding[]> {
  const proxy = proxyFor(address);
  if (!proxy) return [];
  const url = new URL(new URL(address).origin.replace(/^ws/, 'http'));
  try {
    const signal = AbortSignal.timeout(2 * PROXY_TIMEOUT_MS);
    const { status } = await fetch(url, { method: 'HEAD', redirect: 'manual', signal });
    // With no tunnel, the proxy's answer cannot be told from the server's.
    if (!isSecure(url) && [403, 502, 503, 504].includes(status)) {
      return [warning(subject, `Unless the server itself said so: ${proxyRefusal(proxy, url.host, status).message}`)];
    }
    return [ok(subject, `the proxy lets ${url.host} through`)];
  } catch (error) {
    const unanswered = `${url.host} does not answer through the proxy (${whyRequestFailed(error)}).`;
    return [failed(subject, explainBlocked(error) ?? `${unanswered} Check both addresses, or list it in NO_PROXY.`)];
  }
}
