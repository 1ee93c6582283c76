import { expect, test } from 'vitest';
import { connect, http, startHttp } from './harness.js';

test('a reload keeps the servers that are unchanged, and switches the others all at once', async () => {
  const server = await startHttp();
  const mcp = await connect({ kept: http(server), changed: http(server), gone: http(server) });
  const before = mcp.current().tools;
  const commit = await mcp.prepare({
    kept: http(server),
    changed: http(server, { effect: 'read' }),
    added: http(server),
  });
  expect(mcp.current().tools).toEqual(before);

  commit();
  expect(mcp.current().tools.map(({ name, effect }) => `${name} ${effect}`)).toEqual([
    'kept__act mutate',
    'changed__act read',
    'added__act mutate',
  ]);
  expect(before.map(mcp.isRetired)).toEqual([false, true, true]);
  expect(mcp.tool('kept__act')).toBe(before[0]);
  expect(await mcp.say('added__act')).toBe('act ran');
});
