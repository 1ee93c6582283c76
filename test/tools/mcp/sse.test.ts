import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { createServer } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { boundedFetch, MAX_MESSAGE_BYTES } from '../../../libs/tools/mcp/bounded-fetch.js';
import { ToolFailure } from '../../../libs/tools/tool.js';
import { serve } from '../../fakes/http.js';
import { connect, http, startSse, until } from './harness.js';
import { text } from './protocol.js';

test('server-everything answers over SSE, with nothing in the config to say so', async () => {
  const { server, cleanup } = createServer();
  let transport;
  const host = await serve((req, res, body) => {
    if (req.url.startsWith('/messages')) return transport.handlePostMessage(req, res, JSON.parse(`${body}`));
    if (req.method !== 'GET') return res.writeHead(404).end();
    transport = new SSEServerTransport('/messages', res);
    return server.connect(transport);
  });
  onTestFinished(async () => {
    cleanup(transport.sessionId);
    await host.close();
  });
  const mcp = await connect({ all: http(host) });
  expect(await mcp.say('all__echo', { message: 'quince' })).toBe('Echo: quince');
  expect(mcp.tool('all__echo').server.instructions).toContain('Everything');
});

test.each([400, 404, 405])('a %i leads to SSE, where every request has the headers', async (postStatus) => {
  const server = await startSse({ postStatus });
  const mcp = await connect({ s: http(server, { headers: { 'X-Key': 'sesame' } }) });
  expect(await mcp.say('s__act')).toBe('act ran');
  expect(new Set(server.requests.map(({ headers }) => headers['x-key']))).toEqual(new Set(['sesame']));
});

test.each([401, 503])('a %i does not', async (postStatus) => {
  const server = await startSse({ postStatus });
  const mcp = await connect({ s: http(server) });
  expect([mcp.status()[0].problem, server.streams]).toEqual([expect.stringContaining(`HTTP ${postStatus}`), []]);
});

test.each([
  [405, /^HTTP 404.*no such page/],
  [200, /^HTTP 404.*no such page/],
  [401, /^HTTP 401/],
])('where the stream is answered with %i, the more telling failure is reported', async (status, problem) => {
  const host = await serve((req, res) => res.writeHead(req.method === 'GET' ? status : 404).end('no such page'));
  onTestFinished(host.close);
  expect((await connect({ s: http(host) })).status()[0].problem).toMatch(problem);
});

test('a stream that ends inside a call makes it uncertain, and the next call has a new session', async () => {
  const server = await startSse({ intercept: ({ method }, stream) => method === 'tools/call' && stream.end() });
  const mcp = await connect({ s: http(server) });
  const error = await mcp.failure('s__act');
  expect([error instanceof Error, error instanceof ToolFailure, server.calls().length]).toEqual([true, false, 1]);
  server.intercept = () => false;
  expect(await mcp.say('s__act')).toBe('act ran');
  expect(server.streams).toHaveLength(2);
});

test('a call that meets a forgotten session runs once, in a new one', async () => {
  let runs = 0;
  const server = await startSse({ call: () => text(`run ${++runs}`) });
  const mcp = await connect({ s: http(server) });
  server.streams[0] = undefined;
  expect(await mcp.say('s__act')).toBe('run 1');
});

test('the limit of size is for one message, and not for the life of the stream', async () => {
  const server = await startSse({ call: (_, { megabytes }) => text('x'.repeat(megabytes * 2 ** 20)) });
  const mcp = await connect({ s: http(server) });
  for (const megabytes of [6, 6]) expect(await mcp.say('s__act', { megabytes })).toHaveLength(6 * 2 ** 20);
  expect((await mcp.failure('s__act', { megabytes: 11 })).message).toContain('more than 10 MB');
});

test('closing ends the stream', async () => {
  const server = await startSse();
  await (await connect({ s: http(server) })).close();
  expect(await until(() => server.streams[0].destroyed)).toBe(true);
});

test('only a blank line ends a message, with any line ending and wherever the chunks are cut', async () => {
  const half = Buffer.alloc(0.6 * MAX_MESSAGE_BYTES, 'x');
  const ending = fc.constantFrom('\n', '\r', '\r\n');
  const property = fc.asyncProperty(ending, fc.constantFrom(1, 2), fc.nat(4), async (end, count, cut) => {
    const between = Buffer.from(end.repeat(count));
    const body = ReadableStream.from([half, between.subarray(0, cut), between.subarray(cut), half]);
    const fetch = async () => new Response(body, { headers: { 'content-type': 'text/event-stream' } });
    let flooded = false;
    const response = await boundedFetch(fetch, () => (flooded = true))('unused');
    await response.body.pipeTo(new WritableStream()).catch(() => {});
    expect(flooded).toBe(count === 1);
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});
