import { gate, test, toolResults } from '../support/bot.js';

const isChild = ({ system }) => system.includes('another agent');
const TASKS = ['task-a', 'task-b', 'task-c'];
const taskOf = (request) => /task-\w/.exec(request.messages[0].text)[0];
const parent = (request) =>
  toolResults(request).length > 0
    ? { text: 'alldone' }
    : { toolCalls: [{ name: 'delegate_task', input: { tasks: TASKS } }] };
const agents = (more = {}) => ({
  default: { tools: { allow: ['delegate_task', 'write_file', 'send_file'], ask: ['edit_file'] }, ...more },
});

test.concurrent('with one lane, children run with a subset of the tools, and only the parent speaks', async ({
  startBot,
  expect,
}) => {
  const hooks =
    "import { appendFileSync as add } from 'node:fs'; const to = new URL('seen', import.meta.url); export default { SubagentStart: () => add(to, '<'), SubagentStop: () => add(to, '>') };";
  const s = await startBot('telegram', {
    main: (request) =>
      isChild(request)
        ? { text: `report on ${taskOf(request)}`, stop: taskOf(request) === 'task-b' ? 'length' : undefined }
        : parent(request),
    config: { agents: agents(), lanes: { global: 1 }, hooks: ['hooks.mjs'] },
    files: { 'hooks.mjs': hooks },
  });
  const place = s.open('split this up');
  await s.sees(place, 'alldone');
  await s.settled();

  expect(s.texts(place).filter((text) => text.includes('report'))).toEqual([]);
  expect(toolResults(s.asked('main').at(-1))[0].text).toMatch(
    /Nobody has verified.*on task-a\n\n.*on task-b\n.*cut short.*on task-c$/s,
  );
  expect(s.asked('judge')).toHaveLength(1);
  const offered = s
    .asked('main')
    .find(isChild)
    .tools.map(({ name }) => name);
  expect(offered).toContain('write_file');
  expect(offered.filter((name) => ['delegate_task', 'edit_file', 'send_file'].includes(name))).toEqual([]);
  expect(await s.read('seen')).toBe('<<<>>>');
  const all = (await s.events('model_call')).reduce((sum, call) => sum + call.inputTokens + call.outputTokens, 0);
  expect((await s.events('outcome')).at(-1).spent.tokens).toBe(all);
});

test.concurrent('a parent and three children survive SIGKILL, and a finished child is not run again', async ({
  startBot,
  expect,
}) => {
  const killed = gate();
  const child = (request) =>
    taskOf(request) === 'task-a' ? { text: 'report a' } : killed.after({ text: `report on ${taskOf(request)}` });
  const s = await startBot('telegram', {
    process: true,
    main: (request) => (isChild(request) ? child(request) : parent(request)),
    config: { agents: agents() },
  });
  const place = s.open('split this up');
  await s.until(async () => s.asked('main').length === 4 && (await s.events('outcome')).length === 1);
  await s.restart('kill', killed.open);
  await s.sees(place, 'alldone');
  expect(s.asked('main').filter(isChild).map(taskOf).sort()).toEqual([
    'task-a',
    'task-b',
    'task-b',
    'task-c',
    'task-c',
  ]);
  expect(toolResults(s.asked('main').at(-1))[0].text).toMatch(/report a.*on task-b.*on task-c/s);
});

test.concurrent('/stop ends the children too', async ({ startBot, expect }) => {
  const s = await startBot('telegram', {
    main: (request) => (isChild(request) ? { delayMs: 60_000 } : parent(request)),
    config: { agents: agents() },
  });
  const place = s.open('split this up');
  await s.until(() => s.asked('main').length === 4);
  s.say(place, '!stop');
  await s.until(() => s.asked('main').filter(({ aborted }) => aborted).length === 3);
  await s.settled();
  expect(s.count(place, 'Stopped')).toBe(1);
  expect((await s.events('outcome')).map(({ outcome }) => outcome.reason)).toEqual(Array(4).fill('user_cancelled'));
  const [parentRow, ...children] = await s.sql('SELECT tokens, delegated_tokens FROM turn ORDER BY trigger');
  expect(children.map(({ tokens }) => tokens > 0)).toEqual([true, true, true]);
  expect(parentRow.delegated_tokens).toBe(children.reduce((sum, { tokens }) => sum + tokens, 0));
});

test.concurrent('/stop does not speak of sub-agents that were never started', async ({ startBot, expect }) => {
  const s = await startBot('telegram', {
    main: parent,
    config: { agents: { default: { tools: { ask: ['delegate_task'] } } } },
  });
  const place = s.open('split this up');
  await s.card('Allow');
  s.say(place, '!stop');
  await s.sees(place, 'Stopped');
  await s.settled();
  expect(s.count(place, 'Sub-agents')).toBe(0);
  expect(await s.sql('SELECT FROM session')).toHaveLength(1);
});

test.concurrent("the judge is shown a child's effect that its report leaves out", async ({ startBot, expect }) => {
  const write = { toolCalls: [{ name: 'write_file', input: { path: 'unreported.txt', content: 'x' } }] };
  const child = (request) => (toolResults(request).length > 0 ? { text: 'nothing changed' } : write);
  const s = await startBot('telegram', {
    main: (request) => (isChild(request) ? child : parent)(request),
    config: { agents: agents() },
  });
  await s.sees(s.open('split this up'), 'alldone');
  const { thisTurnObservations } = JSON.parse(s.asked('judge')[0].messages[0].text);
  expect(thisTurnObservations.filter(({ input }) => input.includes('unreported.txt'))).toHaveLength(3);
});

test.concurrent('erasing a session erases its children, finished or not', async ({ startBot, expect }) => {
  const s = await startBot('telegram', {
    main: (request) => (isChild(request) ? { delayMs: 60_000 } : parent(request)),
    config: { agents: agents() },
  });
  s.open('split this up');
  await s.until(() => s.asked('main').length === 4);
  const [{ id }] = await s.sql('SELECT id FROM session WHERE opened_at IS NOT NULL');
  await s.cli('data', 'erase', id, '--yes');
  expect(await s.sql('SELECT body FROM inbox')).toEqual([]);
  await s.until(() => s.asked('main').filter(({ aborted }) => aborted).length === 3);
});

test.concurrent("a stopped child's uncertain effect blocks its parent's effects", async ({ startBot, expect }) => {
  const s = await startBot('telegram', {
    main: (request) => (isChild(request) ? { delayMs: 60_000 } : parent(request)),
    config: { agents: agents() },
  });
  const place = s.open('split this up');
  await s.until(() => s.asked('main').length === 4);
  s.say(place, '!stop');
  await s.sees(place, 'stays done');
  await s.settled();
  await s.sql(
    "INSERT INTO receipt (operation_id, session_id, call, state) SELECT 'cut', id, $1, 'prepared' FROM session WHERE parent_id IS NOT NULL LIMIT 1",
    [JSON.stringify({ operationId: 'cut', tool: 'write_file', args: {} })],
  );
  s.main = ({ messages }) =>
    messages.at(-1).role === 'tool'
      ? { text: 'alldone' }
      : { toolCalls: [{ name: 'delegate_task', input: { tasks: TASKS } }] };
  s.say(place, 'try again');
  await s.sees(place, 'alldone');
  expect(toolResults(s.asked('main').at(-1)).at(-1).text).toContain('unknown outcome');
  expect(s.asked('main').filter(isChild)).toHaveLength(3);
});
