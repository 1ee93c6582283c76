import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { silentLog } from '../../../libs/core/log.js';
import { textOf } from '../../../libs/core/messages.js';
import { connectServers } from '../../../libs/tools/mcp/servers.js';
import { sendJson, serve } from '../../fakes/http.js';
import { answer, LIST_CHANGED, listed, text } from './protocol.js';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const SMALL = here('stdio-server.js');
export const reference = (name) => here(`../../../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

const entry = (transport, rest) => ({
  transport,
  effect: 'mutate',
  tools: {},
  timeoutMs: 20_000,
  unset: [],
  ...rest,
});

export const stdio = (args, { env = {}, command = process.execPath, ...rest } = {}) =>
  entry({ kind: 'stdio', command, args, env, cwd: here('.') }, rest);

export const http = ({ url }, { headers = {}, ...rest } = {}) => entry({ kind: 'http', url, headers }, rest);

export const until = (check) => vi.waitUntil(check, { timeout: 20_000, interval: 10 });

/** A person's turn in a chat. */
export const scopeOf = ({ person = 'U1', ...rest } = {}) => ({
  sessionId: 'session',
  turnId: 'turn',
  agent: 'default',
  mode: 'DAEMON',
  asker: { person: { id: person, name: person }, address: { platform: 'slack', chat: 'C1' } },
  ...rest,
});

export async function connect(configs, waitMs = 30_000) {
  const servers = await connectServers(configs, silentLog, waitMs);
  onTestFinished(servers.close);
  const tool = (name) => servers.current().tools.find((each) => each.name === name);
  const history = [];
  async function run(name, args = {}, signal = new AbortController().signal, scope = scopeOf()) {
    const call = tool(name).bind(args);
    if ('problem' in call) throw new Error(call.problem);
    const result = await call.run({ scope, observations: () => history }, signal);
    history.push({ tool: name, input: JSON.stringify(args), result: textOf(result.content), isError: result.isError });
    return result;
  }
  return {
    ...servers,
    tool,
    run,
    names: () => servers.current().tools.map(({ name }) => name),
    say: async (name, args) => textOf((await run(name, args)).content),
    failure: (...call) =>
      run(...call).then(
        () => undefined,
        (error) => error,
      ),
  };
}

export const frame = (message) => `data: ${JSON.stringify(message)}\n\n`;
export const openStream = (res) => res.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();

/** A Streamable HTTP server on loopback. Where `intercept(message, res)` gives true, it has taken over the reply. */
export async function startHttp(overrides = {}) {
  const server = {
    tools: [listed('act')],
    list: () => ({ tools: server.tools }),
    call: (name) => text(`${name} ran`),
    intercept: () => false,
    unknownSessionStatus: 404,
    sessions: new Set(),
    streams: [],
    /** The messages that came with a live session. */
    taken: [],
    calls: () => server.taken.filter(({ method }) => method === 'tools/call').map(({ params }) => params),
    announce: () => server.streams.at(-1).write(frame(LIST_CHANGED)),
    ...overrides,
  };
  const listening = await serve(async (req, res, body) => {
    const message = body.length > 0 ? JSON.parse(body) : {};
    const session = message.method === 'initialize' ? randomUUID() : req.headers['mcp-session-id'];
    if (message.method === 'initialize') server.sessions.add(session);
    if (!server.sessions.has(session)) return sendJson(res, server.unknownSessionStatus, {});
    if (req.method === 'DELETE') return sendJson(res, 200, server.sessions.delete(session));
    if (req.method === 'GET') return server.streams.push(res) && openStream(res);
    server.taken.push({ ...message, headers: req.headers });
    if (await server.intercept(message, res)) return;
    const reply = await answer(message, server);
    return reply ? sendJson(res, 200, reply, { 'mcp-session-id': session }) : res.writeHead(202).end();
  });
  onTestFinished(listening.close);
  return Object.assign(server, listening);
}

/** A server of the older SSE transport, at /sse. Where `intercept(message, stream)` gives true, it has taken over. */
export async function startSse(overrides = {}) {
  const server = {
    list: () => ({ tools: [listed('act')] }),
    call: (name) => text(`${name} ran`),
    intercept: () => false,
    postStatus: 405,
    /** By session, which is its place here. */
    streams: [],
    requests: [],
    calls: () => server.requests.filter(({ message }) => message.method === 'tools/call'),
    ...overrides,
  };
  const listening = await serve(async (req, res, body) => {
    const message = body.length > 0 ? JSON.parse(body) : {};
    server.requests.push({ message, headers: req.headers });
    if (req.method === 'GET') {
      openStream(res);
      return res.write(`event: endpoint\ndata: /messages/${server.streams.push(res) - 1}\n\n`);
    }
    const stream = server.streams[req.url.split('/')[2]];
    res.writeHead(req.url === '/sse' ? server.postStatus : stream ? 202 : 404).end();
    if (!stream || server.intercept(message, stream)) return;
    const reply = await answer(message, server);
    if (reply) stream.write(frame(reply));
  });
  onTestFinished(listening.close);
  return Object.assign(server, { ...listening, url: `${listening.url}/sse` });
}
