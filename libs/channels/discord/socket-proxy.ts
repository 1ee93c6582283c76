import http, { type RequestOptions } from 'node:http';
import https from 'node:https';
import { isIPv6 } from 'node:net';
import { httpAgentFor, usesProxy } from '../../core/network/network.js';

let isRouted = false;

const isHandshake = (options: unknown): options is RequestOptions =>
  Reflect.get(Object(options), 'headers')?.Upgrade === 'websocket';

function withAgent(options: RequestOptions, scheme: string): RequestOptions {
  const { host, port, agent } = options;
  return { ...options, agent: agent ?? httpAgentFor(`${scheme}://${isIPv6(host ?? '') ? `[${host}]` : host}:${port}`) };
}

/**
 * A shard takes no agent, and the `ws` socket that it makes passes over Node's global one. The request that opens the
 * socket is the only place left to name a proxy, so that request is given one. Every other stays as it is.
 */
export function routeSocketsThroughProxy(): void {
  if (isRouted || !usesProxy()) return;
  isRouted = true;
  for (const [module, scheme] of [
    [http, 'ws'],
    [https, 'wss'],
  ] as const) {
    const request = new Proxy(module.request, {
      apply: (target, self, [options, ...rest]) =>
        Reflect.apply(target, self, [isHandshake(options) ? withAgent(options, scheme) : options, ...rest]),
    });
    Object.assign(module, { request });
  }
}
