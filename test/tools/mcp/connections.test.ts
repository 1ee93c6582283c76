import { describe, expect, test } from 'vitest';
import { ToolFailure } from '../../../libs/tools/tool.js';
import { connect, frame, http, openStream, SMALL, startHttp, stdio, until } from './harness.js';
import { text } from './protocol.js';

const onCall = (act) => (message, res) => {
  if (message.method === 'tools/call') act(res, message);
  return message.method === 'tools/call';
};

function expectUncertain(error) {
  expect(error).toBeInstanceOf(Error);
  expect(error).not.toBeInstanceOf(ToolFailure);
}

describe('start-up', () => {
  test('each broken server says why, and the sound one works', async () => {
    const refusing = await startHttp({
      intercept: (_, res) => Boolean(res.writeHead(401).end('bad token sesame-123456')),
    });
    const dying = 'console.error("No database at", process.env.DSN); process.exit(1)';
    const mcp = await connect({
      absent: stdio([], { command: 'no-such-program' }),
      dying: stdio(['-e', dying], { env: { DSN: 'sesame-123456' } }),
      refusing: http(refusing, { headers: { Authorization: 'Bearer sesame-123456' } }),
      unset: stdio([SMALL], { unset: [{ key: 'mcp.unset.env.TOKEN', message: 'The variable TOKEN is not set.' }] }),
      undeclared: stdio([SMALL], { effect: undefined }),
      sound: http(await startHttp()),
    });
    expect(mcp.status().map(({ state, problem }) => `${state} ${problem}`)).toEqual([
      expect.stringMatching(/^down .*no-such-program was not found/),
      expect.stringMatching(/^down .*No database at \[redacted\]/s),
      expect.stringMatching(/^down HTTP 401.*bad token \[redacted\]/),
      expect.stringMatching(/^off .*TOKEN/),
      expect.stringMatching(/^off .*declared policy/),
      'ready undefined',
    ]);
    expect(refusing.taken[0].headers.authorization).toBe('Bearer sesame-123456');
    expect(await mcp.say('sound__act')).toBe('act ran');
  });

  test('a slow server is not waited for, and joins as a new generation', async () => {
    let awake = false;
    const slow = await startHttp({ intercept: () => until(() => awake).then(() => false) });
    const mcp = await connect({ slow: http(slow) }, 10);
    expect([mcp.status()[0].state, mcp.current()]).toEqual(['connecting', { generation: 0, tools: [] }]);
    awake = true;
    await until(() => mcp.tool('slow__act'));
    expect(mcp.current().generation).toBe(1);
  });

  test('a server that fails at first is tried again', async () => {
    const late = await startHttp({ intercept: (_, res) => Boolean(res.writeHead(503).end()) });
    const mcp = await connect({ late: http(late) });
    expect(mcp.status()[0].state).toBe('down');
    late.intercept = () => false;
    await until(() => mcp.tool('late__act'));
    expect(mcp.status()).toEqual([{ name: 'late', state: 'ready', tools: 1 }]);
  });
});

describe('over stdio', () => {
  test('a crash inside a call is uncertain, and the next call meets a new process', async () => {
    const mcp = await connect({ s: stdio([SMALL]) });
    const [before, pid] = [mcp.current(), await mcp.say('s__pid')];
    expectUncertain(await mcp.failure('s__crash'));
    expect(await mcp.say('s__pid')).not.toBe(pid);
    expect(mcp.current()).toBe(before);
  });

  test('a result over the limit is refused by name, and the server is used again', async () => {
    const mcp = await connect({ s: stdio([SMALL]) });
    const error = await mcp.failure('s__flood');
    expectUncertain(error);
    expect(error.message).toContain('more than 10 MB');
    expect(await mcp.say('s__pid')).toMatch(/^\d+$/);
  });

  test('closing ends the process, and no later call starts one', async () => {
    const mcp = await connect({ s: stdio([SMALL]) });
    const pid = Number(await mcp.say('s__pid'));
    await mcp.close();
    expect(() => process.kill(pid, 0)).toThrow('ESRCH');
    expect(await mcp.failure('s__pid')).toBeInstanceOf(ToolFailure);
  });
});

describe('over HTTP', () => {
  test.each([404, 400])('after a restart that answers %i, each call runs once in one new session', async (status) => {
    const server = await startHttp({ unknownSessionStatus: status });
    const mcp = await connect({ s: http(server) });
    server.sessions.clear();
    const said = await Promise.all([1, 2, 3].map((n) => mcp.say('s__act', { n })));
    expect(said).toEqual(['act ran', 'act ran', 'act ran']);
    expect([server.calls().length, server.sessions.size]).toEqual([3, 1]);
  });

  test('a call to a server that is gone is a known failure, and its tools stay in the plan', async () => {
    const server = await startHttp();
    const mcp = await connect({ s: http(server) });
    await until(() => server.streams.length > 0);
    await server.close();
    await until(() => mcp.status()[0].state === 'down');
    expect(await mcp.failure('s__act')).toBeInstanceOf(ToolFailure);
    expect(mcp.status()[0].problem).toContain('ECONNREFUSED');
  });

  test.each([400, 401, 429])('a call refused with %i is a known failure', async (status) => {
    const server = await startHttp({ intercept: onCall((res) => res.writeHead(status).end()) });
    const mcp = await connect({ s: http(server) });
    expect(await mcp.failure('s__act')).toBeInstanceOf(ToolFailure);
    expect([server.calls().length, server.sessions.size]).toEqual([1, 1]);
  });

  test("the server's own error reaches the model", async () => {
    const call = () => Promise.reject({ code: -32602, message: 'No such table' });
    const mcp = await connect({ s: http(await startHttp({ call })) });
    const error = await mcp.failure('s__act');
    expect([error.name, error.message]).toEqual(['ToolFailure', expect.stringContaining('No such table')]);
  });

  const huge = ({ id }) => ({ jsonrpc: '2.0', id, result: text('x'.repeat(11 * 2 ** 20)) });
  test.each([
    ['a reset', (res) => res.destroy(), /fetch failed/],
    ["a proxy's 504", (res) => res.writeHead(504).end(), /HTTP 504/],
    ['a stream over the limit', (res, call) => openStream(res) ?? res.end(frame(huge(call))), /more than 10 MB/],
  ])('%s inside a call is uncertain, and the call is not sent again', async (_, act, why) => {
    const server = await startHttp({ intercept: onCall(act) });
    const error = await (await connect({ s: http(server) })).failure('s__act');
    expectUncertain(error);
    expect([error.message, server.calls().length]).toEqual([expect.stringMatching(why), 1]);
  });

  test('a server that dies while it streams ends the call without a wait for its deadline', async () => {
    const server = await startHttp({ intercept: onCall(openStream) });
    const failure = (await connect({ s: http(server, { timeoutMs: 3_600_000 }) })).failure('s__act');
    await until(() => server.calls().length > 0);
    await server.close();
    expectUncertain(await failure);
  });

  test('a stop is uncertain once the call is sent, and known before', async () => {
    const server = await startHttp({ intercept: onCall(openStream) });
    const mcp = await connect({ s: http(server) });
    const stop = new AbortController();
    const failure = mcp.failure('s__act', {}, stop.signal);
    await until(() => server.calls().length > 0);
    stop.abort();
    expectUncertain(await failure);
    await until(() => server.taken.some(({ method }) => method === 'notifications/cancelled'));
    expect(await mcp.failure('s__act', {}, stop.signal)).toBeInstanceOf(ToolFailure);
    expect(server.calls()).toHaveLength(1);
  });

  test('a call that is never answered is uncertain at its deadline', async () => {
    const server = await startHttp({ intercept: onCall(openStream) });
    expectUncertain(await (await connect({ s: http(server, { timeoutMs: 50 }) })).failure('s__act'));
  });

  test('closing ends the session', async () => {
    const server = await startHttp();
    await (await connect({ s: http(server) })).close();
    expect(server.sessions.size).toBe(0);
  });
});
