// A company's proxy on loopback. Given a certificate, it opens TLS as an inspecting proxy does, and shows each plain
// stand-in as `https://` on that stand-in's own port. Such an address works through this proxy and in no other way.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { WebSocket, WebSocketServer } from 'ws';

/** Turns the stand-ins' addresses in a text into those that this proxy serves over TLS. */
export const secured = (words) => words.replace(/\b(http|ws):\/\/127\.0\.0\.1/g, '$1s://127.0.0.1');

/**
 * `passed` lists what went through, as `METHOD url`, with the method `SOCKET` for a WebSocket. Setting `refusal` to a
 * status refuses everything. `elsewhere(req, res)` answers for hosts other than 127.0.0.1, which are never contacted.
 */
export async function startProxy({ cert, key, elsewhere = (_, res) => res.writeHead(502).end() } = {}) {
  const proxy = { passed: [], logins: [], refusal: undefined };
  const sockets = new Set();
  const urlOf = (req, scheme) => new URL(req.url, `${scheme}${req.socket.encrypted ? 's' : ''}://${req.headers.host}`);
  const portOf = (url) => ({ host: '127.0.0.1', port: url.port, path: url.pathname + url.search });

  function forward(req, res) {
    const url = urlOf(req, 'http');
    proxy.passed.push(`${req.method} ${url}`);
    if (url.hostname !== '127.0.0.1') return elsewhere(req, res);
    const onward = request(
      { ...portOf(url), method: req.method, headers: req.headers, agent: false },
      async (reply) => {
        reply.on('error', () => res.destroy());
        const { statusCode, headers } = reply;
        if (!req.socket.encrypted || !headers['content-type']?.includes('json')) {
          res.writeHead(statusCode, headers).flushHeaders();
          return reply.pipe(res);
        }
        const { 'content-length': _, ...rest } = headers;
        res.writeHead(statusCode, rest).end(secured(await text(reply).catch(() => '')));
      },
    );
    req.pipe(onward.on('error', () => res.destroy()));
    res.on('close', () => onward.destroy());
  }

  function relaySocket(req, socket, head) {
    const url = urlOf(req, 'ws');
    proxy.passed.push(`SOCKET ${url}`);
    new WebSocketServer({ noServer: true }).handleUpgrade(req, socket, head, (near) => {
      const far = new WebSocket(`ws://127.0.0.1:${url.port}${portOf(url).path}`);
      far.on('message', (data) => near.send(socket.encrypted ? secured(String(data)) : String(data)));
      near.on('message', (data) => far.send(String(data)));
      for (const [one, other] of [
        [near, far],
        [far, near],
      ])
        one.on('error', () => {}).on('close', () => other.terminate());
    });
  }

  function refusalOf({ headers }) {
    const login = headers['proxy-authorization']?.replace('Basic ', '');
    if (login) proxy.logins.push(Buffer.from(login, 'base64').toString());
    return proxy.refusal;
  }

  const tunnelled = (cert ? createSecureServer({ cert, key }) : createServer()).on('request', forward);
  tunnelled.on('upgrade', relaySocket);
  const server = createServer((req, res) =>
    refusalOf(req) ? res.writeHead(proxy.refusal).end('No') : forward(req, res),
  );
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  server.on('connect', (req, socket) => {
    if (refusalOf(req)) return socket.end(`HTTP/1.1 ${proxy.refusal} No\r\n\r\n`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    tunnelled.emit('connection', socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const host = `127.0.0.1:${server.address().port}`;
  return Object.assign(proxy, {
    host,
    url: `http://${host}`,
    async close() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
  });
}
