import { expect, vi } from 'vitest';
import { callsOnce, gate, promptOf, test, toolResults } from '../support/bot.js';
import { keyIn, startAsking } from '../tools/mcp/asking-server.js';
import { startHttp } from '../tools/mcp/harness.js';
import { manyTools } from '../tools/mcp/many-tools.js';

/** On a busy machine, Agate may start before its server has listed its tools. */
const listed = (s) => s.until(async () => (await s.sql('SELECT FROM found_tools')).length > 0, 'the list of tools');
const calling = (name, input) => ({ toolCalls: [{ name, input }] });

test('with 300 tools a greeting is small, and a tool that is looked up is approved and run as itself', async ({
  startBot,
}) => {
  const server = await startHttp({ tools: manyTools(300), instructions: 'Search before you create. '.repeat(500) });
  const [tool, args] = ['big__delete_team_label', { id: '7' }];
  const script = [
    { text: 'hello' },
    calling('find_tools', { query: 'delete a team label' }),
    calling('call_tool', { name: tool, arguments: { id: 7 } }),
    calling('call_tool', { name: tool, arguments: args }),
    { text: 'alldone' },
  ];
  const hooked = [];
  vi.stubGlobal('hooksUnderTest', { PreToolUse: (use) => void hooked.push([use.tool, use.args]) });
  const s = await startBot('slack', {
    main: (_, n) => script[n - 1],
    files: { 'hooks.mjs': 'export default globalThis.hooksUnderTest' },
    config: {
      hooks: ['./hooks.mjs'],
      mcp: { big: { url: server.url, effect: 'mutate' } },
      agents: { default: { tools: { allow: ['big__*'], ask: ['big__delete_*'] } } },
    },
  });
  await listed(s);
  const place = s.open('hi');
  await s.sees(place, 'hello');
  s.server.say({ user: s.people.reviewer, thread: place, text: 'remove label 7', mention: true });
  const card = await s.card('Allow');
  s.press(card, 'Allow');
  await s.sees(place, 'alldone');

  const [first, ...later] = s.asked('main');
  expect(first.bytes).toBeLessThan(20_000);
  expect(first.system).toContain('<mcp_server name="big">\nSearch before you create.');
  for (const { body } of later) expect([body.system, body.tools]).toEqual([first.body.system, first.body.tools]);
  expect(toolResults(later.at(-1)).map(({ text }) => text)).toEqual([
    expect.stringMatching(/^\{"name":"big__delete_team_label"/),
    expect.stringContaining(`the schema of ${tool}`),
    'delete_team_label ran',
  ]);
  expect(server.calls()).toEqual([{ name: 'delete_team_label', arguments: args }]);
  expect(hooked.at(-1)).toEqual([tool, args]);
  const receipts = await s.sql('SELECT call FROM receipt');
  expect(receipts.map(({ call }) => JSON.parse(call))).toMatchObject([{ tool, args }]);
  for (const seen of [card.text, promptOf(s.asked('judge').at(-1))]) {
    expect(seen).toContain(tool);
    expect(seen).not.toContain('call_tool');
  }
});

test("a server's question reaches the asker, and only the asker's reply answers it, once", async ({ startBot }) => {
  const server = await startAsking();
  const answer = (request) =>
    calling('ops__act', { agate_answers: { [keyIn(toolResults(request)[0].text)]: { sure: true } } });
  const script = [
    () => calling('ops__act', {}),
    () => ({ text: 'Shall I?' }),
    answer,
    () => ({ text: 'That was not yours to answer' }),
    answer,
    answer,
    () => ({ text: 'alldone' }),
  ];
  const s = await startBot('discord', {
    main: (request, n) => script[n - 1](request),
    config: {
      mcp: { ops: { url: server.url, effect: 'execute' } },
      agents: { default: { tools: { allow: ['ops__*'] } } },
    },
  });
  await listed(s);
  const place = s.open('restart it');
  await s.sees(place, 'Shall I?');
  s.server.say({ user: s.people.reviewer, thread: place, text: 'yes', mention: true });
  await s.sees(place, 'not yours');
  s.server.say({ user: s.people.asker, thread: place, text: 'yes', mention: true });
  await s.sees(place, 'alldone');
  expect(server.replies.map(({ action }) => action)).toEqual(['decline', 'decline', 'accept', 'decline']);
});

test('a call waits without a lane for a server that is slow to connect again', async ({ startBot }) => {
  const back = gate();
  const server = await startHttp();
  const s = await startBot('telegram', {
    main: (request) =>
      promptOf(request).includes('hello') ? { text: 'hi there' } : callsOnce(['far__act', {}])(request),
    config: {
      lanes: { global: 1 },
      mcp: { far: { url: server.url, effect: 'read' } },
      agents: { default: { tools: { allow: ['far__*'] } } },
    },
  });
  await listed(s);
  await s.until(() => server.streams.length > 0);
  server.intercept = ({ method }) => method === 'initialize' && back.after(false);
  server.taken.length = 0;
  server.sessions.clear();
  server.announce();
  await s.until(() => server.taken.some(({ method }) => method === 'initialize'));

  const place = s.open('look it up');
  await s.until(async () => (await s.sql("SELECT FROM turn WHERE waiting_for = 'lock'")).length === 1);
  await s.sees(s.open('hello', s.people.reviewer), 'hi there');
  back.open();
  await s.sees(place, 'alldone');
  expect(toolResults(s.asked('main').at(-1))[0].text).toContain('act ran');
});
