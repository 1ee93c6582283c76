import type { Config } from '../../../libs/config/config.js';
import { type Finding, ok, warning } from '../../../libs/core/finding.js';
import { checkPassage } from '../../../libs/core/network/probe.js';
import { isLoopback, type Network, type ProxySetting } from '../../../libs/core/network/route.js';

function describeProxy({ variable, url }: ProxySetting, { noProxy }: Network): Finding {
  const proxy = new URL(url);
  const scheme = variable.toLowerCase().replace('_proxy', '://');
  const login = proxy.username ? ' with a login' : '';
  const except = noProxy.length > 0 ? `, except to ${noProxy.join(', ')}` : '';
  const loopback = isLoopback(proxy)
    ? 'As it is on this machine, so does localhost unless NO_PROXY lists it'
    : 'localhost is reached directly';
  return ok(variable, `${scheme} goes through the proxy ${proxy.origin}${login}${except}. ${loopback}`);
}

/** What is set. Whether it works shows in each service's own check. */
export async function checkNetwork({ network }: Config): Promise<Finding[]> {
  const { httpsProxy, httpProxy, authorities } = network;
  const findings = [httpsProxy, httpProxy].flatMap((proxy) => (proxy ? describeProxy(proxy, network) : []));
  if (httpProxy && !httpsProxy) {
    findings.push(
      warning('HTTPS_PROXY', 'It is not set, so https:// goes through no proxy. Set it too, if it should.'),
    );
  }
  if (authorities) findings.push(ok('NODE_EXTRA_CA_CERTS', `the authorities in ${authorities.file} are trusted too`));
  return findings;
}

/** The hosts that are called over plain HTTP. To their own checks, a proxy's refusal looks like the server's. */
export async function checkPassages({ web, tracesUrl, providers, mcp }: Config): Promise<Finding[]> {
  const hosts = [
    ['web search', web.search?.url],
    ['traces', tracesUrl],
    ...Object.entries(providers).map(([name, { baseUrl }]) => [`provider ${name}`, baseUrl]),
    ...Object.entries(mcp).map(([name, { transport }]) => [
      `MCP server ${name}`,
      'url' in transport ? transport.url : '',
    ]),
  ];
  const findings = hosts.map(([name, url]) => (url?.startsWith('http:') ? checkPassage(`way to ${name}`, url) : []));
  return (await Promise.all(findings)).flat();
}
