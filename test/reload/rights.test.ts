import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ACCESS_CHANGED } from '../../libs/turns/notices.js';
import { callsOnce, FINAL_FAIL, gate, test, toolResults, verdict } from '../support/bot.js';
import { startHttp } from '../tools/mcp/harness.js';
import { reload } from './support.js';

const NEWS = -1_000_777;
const WRITE = ['write_file', { path: 'note', content: 'x' }];
const POST = ['send_message', { chat: `telegram:${NEWS}`, text: 'the release is out' }];

const agent = (tools, more) => ({ agents: { default: { workspace: './work', tools, ...more } } });
const WRITER = agent({ allow: ['write_file', 'delegate_task'] });
const isWritten = (s) => existsSync(join(s.dir, 'work/note'));
const resultsOf = (s) => toolResults(s.asked('main').at(-1)).map(({ text }) => text);

/** Reloads while the model is deciding on the first request that `isHeld` picks. */
async function reloadMidTurn(startBot, { before, after, main = callsOnce(WRITE), isHeld = () => true }) {
  const thinking = gate();
  const s = await startBot('telegram', {
    config: before,
    main: (request) => (isHeld(request) ? thinking.after(main(request)) : main(request)),
  });
  const place = s.open('do it');
  await s.until(() => s.asked('main').some(isHeld));
  await reload(s, after);
  thinking.open();
  return { s, place };
}

test.for([
  ['its tool is denied', agent({ deny: ['write_file'] }), 'deny: write_file', 'alldone'],
  ['its asker has no binding', { ...WRITER, bindings: [] }, 'its asker no longer has this agent', ACCESS_CHANGED],
  [
    'its asker has another agent',
    ({ binding }) => ({
      agents: { ...WRITER.agents, other: WRITER.agents.default },
      bindings: [{ ...binding, agent: 'other' }],
    }),
    'its asker no longer has this agent',
    ACCESS_CHANGED,
  ],
  [
    'its workspace has moved',
    agent({ allow: ['write_file'] }, { workspace: './other' }),
    'settings have changed',
    'alldone',
  ],
])('a running turn has no effect once %s', async ([, after, rule, ending], { startBot }) => {
  const { s, place } = await reloadMidTurn(startBot, { before: WRITER, after });
  await s.sees(place, ending);
  expect([isWritten(s), s.count(place, 'alldone')]).toEqual([false, ending === 'alldone' ? 1 : 0]);
  expect(await s.events('tool_call')).toMatchObject([{ status: 'denied', rule: expect.stringContaining(rule) }]);
  const [first, last] = s.asked('main');
  expect(last.tools).toEqual(first.tools);
});

test('a held answer is released only while its asker has the binding', async ({ startBot }) => {
  const s = await startBot('telegram', { judge: () => FINAL_FAIL });
  const place = s.open('a question');
  const card = await s.card('Approve');
  await reload(s, { bindings: [] });
  s.press(card, 'Approve');
  await s.until(() => s.toldToPressers().some((text) => text.includes('no longer has the agent')));
  expect(s.count(place, 'answer1')).toBe(0);
  await reload(s, {});
  s.press(card, 'Approve');
  await s.sees(place, 'answer1');
});

test('a running turn goes on when a reload puts its asker under a group that has them', async ({ startBot }) => {
  function after({ binding, server, people }) {
    server.setMember(people.asker, true);
    return { ...WRITER, bindings: [{ ...binding, users: [`group:${server.group}`] }] };
  }
  const { s, place } = await reloadMidTurn(startBot, { before: WRITER, after });
  await s.sees(place, 'alldone');
  expect(isWritten(s)).toBe(true);
});

test('a turn whose binding has gone into shadow has no effect, and its answer goes to the desk', async ({
  startBot,
}) => {
  const after = ({ binding }) => ({ ...WRITER, bindings: [{ ...binding, delivery: 'shadow' }] });
  const { s, place } = await reloadMidTurn(startBot, { before: WRITER, after });
  await s.deskShows('alldone');
  expect([isWritten(s), s.count(place, 'alldone')]).toEqual([false, 0]);
});

test('a call that was allowed is asked about, and its approval does not outlive the rule', async ({ startBot }) => {
  const { s, place } = await reloadMidTurn(startBot, { before: WRITER, after: agent({ ask: ['write_file'] }) });
  const card = await s.card('Allow');
  await reload(s, agent({}));
  s.press(card, 'Allow');
  await s.sees(place, 'alldone');
  expect(isWritten(s)).toBe(false);
});

test('a turn gains no tool, while it runs or after it has waited, and the next turn has it', async ({ startBot }) => {
  const main = callsOnce(WRITE, ['edit_file', { path: 'other', old: 'a', new: 'b' }], POST, WRITE);
  const more = { sendTo: [`telegram:${NEWS}`] };
  const { s, place } = await reloadMidTurn(startBot, {
    main,
    before: agent({ ask: ['send_message'] }, more),
    after: agent({ allow: ['send_message', 'write_file'] }, more),
  });
  s.press(await s.card('Allow'), 'Allow');
  await s.sees(place, 'alldone');
  expect(isWritten(s)).toBe(false);
  s.main = callsOnce(WRITE);
  await s.sees(s.open('now you', s.people.reviewer), 'alldone');
  expect(isWritten(s)).toBe(true);
});

test("a sub-agent has no effect once its parent's asker has no binding", async ({ startBot }) => {
  const isChild = ({ system }) => system.includes('another agent');
  const main = (request) => callsOnce(isChild(request) ? WRITE : ['delegate_task', { tasks: ['write'] }])(request);
  const { s } = await reloadMidTurn(startBot, {
    main,
    isHeld: isChild,
    before: WRITER,
    after: { ...WRITER, bindings: [] },
  });
  await s.until(() => s.asked('main').filter(isChild).length === 2);
  expect(toolResults(s.asked('main').findLast(isChild))[0].text).toContain('not allowed to use write_file now');
  expect(isWritten(s)).toBe(false);
});

test('a message is not sent to a chat that was taken off the list during its check', async ({ startBot }) => {
  const judging = gate();
  const tools = { allow: ['send_message'] };
  const s = await startBot('telegram', {
    main: callsOnce(POST),
    judge: () => judging.after(verdict()),
    config: agent(tools, { sendTo: [`telegram:${NEWS}`] }),
  });
  const place = s.open('announce it');
  await s.until(() => s.asked('judge').length === 1);
  await reload(s, agent(tools, { sendTo: ['telegram:-1000778'] }));
  judging.open();
  await s.sees(place, 'alldone');
  await s.settled();
  expect([s.texts(NEWS), resultsOf(s)]).toEqual([[], ['That chat is not listed.']]);
});

test('a call under way ends on its old server, and one that waited behind it is not made', async ({ startBot }) => {
  const reading = gate();
  let isReading = false;
  const wiki = await startHttp({
    async intercept({ method }) {
      if (method !== 'tools/call') return false;
      isReading = true;
      return reading.after(false);
    },
  });
  const s = await startBot('telegram', {
    main: callsOnce(['wiki__act', {}], WRITE),
    config: { ...agent({ allow: ['wiki__*', 'write_file'] }), mcp: { wiki: { url: wiki.url, effect: 'read' } } },
  });
  await s.until(async () => (await s.sql('SELECT FROM found_tools')).length > 0, 'the list of tools');
  const place = s.open('do it');
  await s.until(() => isReading);
  await reload(s, agent({}));
  reading.open();
  await s.sees(place, 'alldone');
  expect(resultsOf(s)).toEqual([expect.stringContaining('act ran'), expect.stringContaining('not')]);
  expect(isWritten(s)).toBe(false);
});
