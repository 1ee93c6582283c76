import type { Agent } from 'node:http';
import { resolve } from 'node:path';
import { chooseProxy, isLoopback, type Network } from './route.js';

// A proxy and the trusted authorities belong to the process, as its global `fetch` does, so they are kept here and not
// handed to each client. `fetch` needs nothing more. A client that is built on `node:http` takes `httpAgentFor`.

let network: Network = { noProxy: [] };
let agents: ((url: URL, proxy: URL) => Agent) | undefined;
let undoSteps: (() => void)[] = [];

export const usesProxy = (): boolean => Boolean(network.httpsProxy ?? network.httpProxy);

/** The proxy that a URL goes through, if any. */
export const proxyFor = (url: string | URL): URL | undefined =>
  usesProxy() ? chooseProxy(network, new URL(url)) : undefined;

/** The agent that takes a `node:http` or `node:https` request through its proxy. Undefined if it goes directly. */
export function httpAgentFor(url: string | URL): Agent | undefined {
  const proxy = proxyFor(url);
  return proxy && agents?.(new URL(url), proxy);
}

/** Makes these settings hold for every connection that the process opens from now on. Unused ones load nothing. */
export async function useNetwork(next: Network): Promise<void> {
  if (JSON.stringify(next) === JSON.stringify(network)) return;
  for (const undo of undoSteps) undo();
  undoSteps = [];
  network = next;
  const { authorities } = next;
  const readAtStart = process.env.NODE_EXTRA_CA_CERTS;
  if (authorities && !(readAtStart && resolve(readAtStart) === authorities.file)) {
    undoSteps.push((await import('./authorities.js')).trustAuthorities(authorities));
  }
  if (usesProxy()) {
    const [{ proxyAgents }, { routeFetch }] = await Promise.all([import('./agents.js'), import('./dispatcher.js')]);
    agents = proxyAgents();
    undoSteps.push(routeFetch((url) => chooseProxy(next, url)));
  }
}

/** The clouds' link-local addresses, spelled out, since few programs take a range in NO_PROXY. */
const METADATA_HOSTS = ['169.254.169.254', '169.254.170.2', 'metadata.google.internal'];

/** The same settings for a program or a library that reads them itself, in both of the letter cases that are in use. */
export function networkVariables(): Record<string, string> {
  const { httpsProxy, httpProxy, noProxy, authorities } = network;
  const isElsewhere = [httpsProxy, httpProxy].some((proxy) => proxy && !isLoopback(new URL(proxy.url)));
  const loopback = isElsewhere ? ['localhost', '127.0.0.1', '::1'] : [];
  const exempt = noProxy.includes('*') ? noProxy : [...noProxy, ...loopback, ...METADATA_HOSTS];
  const proxies = {
    HTTPS_PROXY: httpsProxy?.url,
    HTTP_PROXY: httpProxy?.url,
    NO_PROXY: usesProxy() && [...new Set(exempt)].join(','),
  };
  const variables: Record<string, string> = authorities ? { NODE_EXTRA_CA_CERTS: authorities.file } : {};
  for (const [name, value] of Object.entries(proxies)) {
    if (value) Object.assign(variables, { [name]: value, [name.toLowerCase()]: value });
  }
  return variables;
}
