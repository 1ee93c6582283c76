// The way through a proxy for `fetch`, and for other clients that are built on undici.
import type { Duplex } from 'node:stream';
import {
  Agent,
  buildConnector,
  type Dispatcher,
  getGlobalDispatcher,
  Pool,
  ProxyAgent,
  setGlobalDispatcher,
} from 'undici';
import { PROXY_TIMEOUT_MS, proxyRefusal, proxyUnreachable } from './failures.js';

/** Opens tunnels. undici's own client tells of a refusal as if the caller had cancelled the request. */
function tunnelClient(proxy: URL, options: object, onTunnel?: (socket: Duplex) => void): Dispatcher {
  const pool = new Pool(proxy.origin, { ...options, headersTimeout: PROXY_TIMEOUT_MS });
  const open = pool.connect.bind(pool);
  async function connect(request: Dispatcher.ConnectOptions): Promise<Dispatcher.ConnectData> {
    const tunnel = await open(request).catch((error: unknown) => {
      throw proxyUnreachable(proxy, error);
    });
    if (tunnel.statusCode === 200) {
      onTunnel?.(tunnel.socket);
      return tunnel;
    }
    tunnel.socket.on('error', () => {}).destroy();
    throw proxyRefusal(proxy, request.path, tunnel.statusCode);
  }
  return Object.assign(pool, { connect });
}

/** Some proxies close the connection after a plain request without saying so, so none is used twice. */
function plainClient(proxy: URL): Dispatcher {
  const open = buildConnector({});
  const connect: buildConnector.connector = (options, done) =>
    open(options, (...outcome) => (outcome[0] ? done(proxyUnreachable(proxy, outcome[0]), null) : done(...outcome)));
  return new Pool(proxy.origin, { connect, pipelining: 0 });
}

/**
 * Sends every request through one proxy. Most proxies open tunnels to port 443 alone, so a plain request is handed to
 * the proxy as it is. A WebSocket always needs a tunnel: `onTunnel` asks for that, and is given each one.
 */
export function proxyDispatcher(proxy: URL, onTunnel?: (socket: Duplex) => void): Dispatcher {
  const login = decodeURIComponent(`${proxy.username}:${proxy.password}`);
  return new ProxyAgent({
    uri: proxy.origin,
    token: login === ':' ? undefined : `Basic ${Buffer.from(login).toString('base64')}`,
    proxyTunnel: onTunnel !== undefined,
    clientFactory: (_, options) => tunnelClient(proxy, options, onTunnel),
    factory: (origin, options) =>
      new URL(origin).origin === proxy.origin ? plainClient(proxy) : new Pool(origin, options),
  });
}

type ChooseProxy = (url: URL) => URL | undefined;

/** Makes the global `fetch` follow `choose`. Returns a function that undoes it. */
export function routeFetch(choose: ChooseProxy): () => void {
  const usual = getGlobalDispatcher();
  const factory = (origin: string | URL, options: object): Dispatcher => {
    const proxy = choose(new URL(origin));
    return proxy ? proxyDispatcher(proxy) : new Pool(origin, options);
  };
  setGlobalDispatcher(new Agent({ factory }));
  return () => setGlobalDispatcher(usual);
}

/** For undici's WebSocket, which takes its socket out of the dispatcher's care. `destroy` ends that socket too. */
export function socketDispatcher(choose: ChooseProxy): { dispatcher: Dispatcher; destroy(): Promise<void> } {
  const sockets: Duplex[] = [];
  const connectDirectly = buildConnector({});
  const connect: buildConnector.connector = (options, done) =>
    connectDirectly(options, (...outcome) => {
      if (outcome[1]) sockets.push(outcome[1]);
      done(...outcome);
    });
  const dispatcher = new Agent({
    factory(origin) {
      const proxy = choose(new URL(origin));
      return proxy ? proxyDispatcher(proxy, (tunnel) => sockets.push(tunnel)) : new Pool(origin, { connect });
    },
  });
  return {
    dispatcher,
    destroy() {
      for (const socket of sockets) socket.destroy();
      return dispatcher.destroy();
    },
  };
}
