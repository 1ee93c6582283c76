// An MCP server on loopback, inside the test, so that a test sees each effect and can hold a call open.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { answer, listed, text } from './mcp/protocol.js';

/** Its `look` is a read, `mail` a read of personal data, and `pay` an effect. Each can be replaced at any time. */
export async function startOffice() {
  const office = {
    isOpen: true,
    calls: [],
    tools: { look: () => 'seen', mail: () => 'a private letter', pay: () => 'paid' },
    count: (tool) => office.calls.filter(({ name }) => name === tool).length,
  };
  const handlers = {
    list: () => ({ tools: Object.keys(office.tools).map((name) => listed(name)) }),
    async call(name, args) {
      office.calls.push({ name, args });
      return text(await office.tools[name](args));
    },
  };
  const server = createServer(async (request, response) => {
    if (!office.isOpen) return response.writeHead(503).end();
    if (request.method !== 'POST') return response.writeHead(405).end();
    const reply = await answer(await json(request), handlers);
    response.writeHead(reply ? 200 : 202, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const entry = {
    url: `http://127.0.0.1:${server.address().port}/mcp`,
    effect: 'mutate',
    tools: { look: { effect: 'read' }, mail: { effect: 'read', data: 'personal' } },
  };
  return Object.assign(office, {
    /** The part of agate.yaml that gives the default agent this server, under this policy. */
    config: (tools = { allow: ['office__*'] }, more = {}) => ({
      mcp: { office: { ...entry, ...more } },
      agents: { default: { tools } },
    }),
    close: () => server.close().closeAllConnections(),
  });
}
