import ipaddr from 'ipaddr.js';

/** The only part of IPv6 that is given out for the internet. */
const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR('2000::/3');
/** Looks public, but is the host agent of every Azure machine. */
const AZURE_HOST = '168.63.129.16';

/** False for loopback, private, link-local and every other special range, and for what is no IP address. */
export function isPublicAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const ip = ipaddr.process(address);
  if (ip.range() !== 'unicast') return false;
  return ip instanceof ipaddr.IPv6 ? ip.match(GLOBAL_IPV6) : ip.toString() !== AZURE_HOST;
}

const PRIVATE_DOMAIN = /\.(localhost|localdomain|local|internal|intranet|corp|lan|home|home\.arpa|svc)$/;

/** False for a name that only a private network can resolve: one with no dot, or under a domain such as `.internal`. */
export const isPublicName = (host: string): boolean => /^[^.]+(\.[^.]+)+$/.test(host) && !PRIVATE_DOMAIN.test(host);

/** Whether the operator has listed this URL's host. An entry without a port stands for every port. */
export function isListed(url: URL, internalHosts: readonly string[]): boolean {
  const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80));
  return internalHosts.some((entry) => {
    const listedPort = /:(\d+)$/.exec(entry)?.[1];
    return new URL(`http://${entry}`).hostname === url.hostname && Number(listedPort ?? port) === port;
  });
}
