// The way through a proxy for clients that are built on `node:http`.
import type { Agent } from 'node:http';
import type { Socket } from 'node:net';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { PROXY_TIMEOUT_MS, proxyRefusal, proxyUnreachable } from './failures.js';

/** The library hands on a proxy's refusal as the server's own answer, and its 403 would then read as a bad key. */
class TunnelAgent extends HttpsProxyAgent<string> {
  override async connect(...[request, options]: Parameters<HttpsProxyAgent<string>['connect']>): Promise<Socket> {
    let status = 0;
    request.once('proxyConnect', ({ statusCode }: { statusCode: number }) => {
      status = statusCode;
    });
    const socket = await super.connect(request, options).catch((error: unknown) => {
      throw proxyUnreachable(this.proxy, error);
    });
    if (status === 200) return socket;
    // The library has left a listener that would replay the refusal.
    request.removeAllListeners('socket');
    throw proxyRefusal(this.proxy, `${options.host}:${options.port}`, status);
  }
}

/** Most proxies open tunnels to port 443 alone, so a plain request is handed to the proxy as it is. */
class ForwardAgent extends HttpProxyAgent<string> {
  override connect(...request: Parameters<HttpProxyAgent<string>['connect']>): Promise<Socket> {
    return super.connect(...request).catch((error: unknown) => {
      throw proxyUnreachable(this.proxy, error);
    });
  }
}

/** Keeps one agent for each scheme, so that a tunnel serves many requests. */
export function proxyAgents(): (url: URL, proxy: URL) => Agent {
  const agents = new Map<string, Agent>();
  return ({ protocol }, proxy) => {
    const agent =
      agents.get(protocol) ??
      (protocol === 'http:'
        ? new ForwardAgent(proxy)
        : new TunnelAgent(proxy, { keepAlive: true, timeout: PROXY_TIMEOUT_MS }));
    agents.set(protocol, agent);
    return agent;
  };
}
