import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchesPattern } from '../../../libs/core/text.js';
import { aliasOf } from '../../../libs/tools/mcp/alias.js';
import { connect, http, SMALL, startHttp, stdio, until } from './harness.js';
import { listed } from './protocol.js';

test('every page is read, at the start and after a change', async () => {
  const server = await startHttp({ tools: ['a', 'b', 'c'].map((name) => listed(name)) });
  server.list = (cursor = '0') => ({
    tools: [server.tools[cursor]],
    nextCursor: server.tools[Number(cursor) + 1] && String(Number(cursor) + 1),
  });
  const mcp = await connect({ s: http(server) });
  const before = mcp.current();
  await until(() => server.streams.length > 0);
  server.tools = ['a', 'c', 'd'].map((name) => listed(name));
  server.announce();
  await until(() => mcp.current() !== before);
  expect([mcp.current().generation, mcp.names()]).toEqual([before.generation + 1, ['s__a', 's__c', 's__d']]);
  expect(before.tools.map(({ name }) => name)).toEqual(['s__a', 's__b', 's__c']);
});

test('a tool that is announced over stdio can be called', async () => {
  const mcp = await connect({ s: stdio([SMALL]) });
  await mcp.run('s__grow');
  await until(() => mcp.tool('s__grown'));
  expect(await mcp.say('s__grown')).toBe('here');
});

test('a list without an end is refused', async () => {
  const list = () => ({ tools: Array.from({ length: 400 }, (_, n) => listed(`t${n}`)), nextCursor: 'again' });
  const mcp = await connect({ s: http(await startHttp({ list })) });
  expect(mcp.status()).toMatchObject([{ state: 'down', tools: 0, problem: expect.stringContaining('10000 tools') }]);
});

test("a tool's own entry, then the patterns, are laid over the server's policy, and hints change nothing", async () => {
  const drop = { ...listed('drop'), annotations: { readOnlyHint: true, idempotentHint: true } };
  const server = await startHttp({ tools: [listed('read_mail'), listed('read_news'), drop] });
  const tools = { 'read_*': { effect: 'read' }, read_news: { effect: 'admin' }, '*_news': { data: 'public' } };
  const mcp = await connect({ s: http(server, { effect: 'admin', data: 'personal', tools }) });
  const authority = (tool) => [tool.effect, tool.dataClass, tool.repeatable, tool.bind({}).lock({})?.resource];
  expect(mcp.current().tools.map(authority)).toEqual([
    ['read', 'personal', true, undefined],
    ['admin', 'public', false, 'mcp:s'],
    ['admin', 'personal', false, 'mcp:s'],
  ]);
});

test('a broken entry costs only itself', async () => {
  const broken = [null, listed('typo', { properties: { a: { type: 'text' } } }), listed('act')];
  const mcp = await connect({ s: http(await startHttp({ tools: [listed('act'), ...broken, { name: 'bare' }] })) });
  expect(mcp.names()).toEqual(['s__act', 's__bare']);
  expect(mcp.status()[0].problem).toMatch(/no name.*\n.*"typo".*properties\/a\/type.*\n.*"act".*same name/);
});

test('an aliased tool is called by its own name', async () => {
  const names = ['users.delete', 'users_delete', `read_${'long_'.repeat(20)}report`];
  const mcp = await connect({ s: http(await startHttp({ tools: names.map((name) => listed(name)) })) });
  expect(mcp.current().tools.map(({ fullName }) => fullName)).toEqual(names.map((name) => `s__${name}`));
  expect(await Promise.all(mcp.names().map((name) => mcp.say(name)))).toEqual(names.map((name) => `${name} ran`));
});

test('aliases never change, since stored calls and approvals hold them', () => {
  expect(aliasOf('crm__users.delete')).toBe('crm__users_9c72026e_delete');
});

test('aliases are legal, tell names apart, and keep the start and the end', () => {
  const middle = fc.string({ unit: fc.constantFrom('a', '_', '.', '/', ' ', '木', '😀'), maxLength: 120, size: 'max' });
  const property = fc.property(middle, middle, (one, other) => {
    const [alias, otherAlias] = [one, other].map((each) => aliasOf(`files__read_${each}_report`));
    expect(alias).toMatch(/^[\w-]{1,64}$/);
    expect(matchesPattern('files__read_*_report', alias)).toBe(true);
    expect(alias === otherAlias).toBe(one === other);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('instructions change only with the list, so that a new session keeps the cached prompt', async () => {
  const server = await startHttp({ instructions: 'Session 1' });
  const mcp = await connect({ s: http(server) });
  server.instructions = 'Session 2';
  server.sessions.clear();
  await mcp.run('s__act');
  expect(mcp.tool('s__act').server).toEqual({ name: 's', instructions: 'Session 1' });
  server.tools = [listed('act'), listed('new')];
  server.sessions.clear();
  await mcp.run('s__act');
  expect(mcp.tool('s__act').server.instructions).toBe('Session 2');
});
