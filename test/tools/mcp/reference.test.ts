import { randomUUID } from 'node:crypto';
import { mkdtemp, readFile, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { serve } from '../../fakes/http.js';
import { connect, http, reference, stdio } from './harness.js';

test('server-filesystem writes and reads under the declared policies', async () => {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'agate-mcp-')));
  onTestFinished(() => rm(folder, { recursive: true }));
  const tools = { 'read_*': { effect: 'read' }, write_file: { effect: 'mutate' } };
  const mcp = await connect({ files: stdio([reference('filesystem'), folder], { effect: undefined, tools }) });
  const path = join(folder, 'note.txt');

  await mcp.run('files__write_file', { path, content: 'quince 木' });
  expect(await readFile(path, 'utf8')).toBe('quince 木');
  expect(await mcp.say('files__read_text_file', { path })).toBe('quince 木');
  expect(await mcp.run('files__read_text_file', { path: join(folder, 'none') })).toMatchObject({ isError: true });
  expect(mcp.tool('files__write_file').bind({ path })).toEqual({ problem: expect.stringContaining("'content'") });
  // It calls itself read-only, which grants nothing.
  expect(mcp.tool('files__list_directory')).toBeUndefined();
  expect(mcp.status()).toEqual([{ name: 'files', state: 'ready', tools: 5 }]);
});

test('server-everything gives text, images and resources, and sees only its own variables', async () => {
  vi.stubEnv('ANTHROPIC_API_KEY', 'not-for-servers');
  onTestFinished(() => void vi.unstubAllEnvs());
  const mcp = await connect({ all: stdio([reference('everything')], { env: { NAMED: 'given' } }) });

  expect(await mcp.say('all__get-sum', { a: 2, b: 3 })).toContain('5');
  expect((await mcp.run('all__get-tiny-image')).content).toContainEqual(
    expect.objectContaining({ type: 'image', mediaType: 'image/png' }),
  );
  expect(await mcp.say('all__get-resource-links', { count: 1 })).toMatch(/\[Link: .* at demo:/);
  expect(await mcp.say('all__get-resource-reference')).toMatch(/\[demo:.*\]\nResource 1/);
  const { HOME, LOGNAME, PATH, SHELL, TERM, USER, ...rest } = JSON.parse(await mcp.say('all__get-env'));
  expect(rest).toEqual({ NAMED: 'given' });
});

test('server-everything answers over Streamable HTTP', async () => {
  const { server, cleanup } = createServer();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await server.connect(transport);
  const host = await serve((req, res, body) => transport.handleRequest(req, res, JSON.parse(`${body}` || 'null')));
  onTestFinished(async () => {
    cleanup(transport.sessionId);
    await host.close();
  });
  const mcp = await connect({ all: http(host) });
  expect(await mcp.say('all__echo', { message: 'quince' })).toBe('Echo: quince');
});
