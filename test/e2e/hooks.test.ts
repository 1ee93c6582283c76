import { expect, vi } from 'vitest';
import { callsOnce, FAIL, MODEL_KEY, promptOf } from '../support/bot.js';
import { resultsIn, test } from '../tools/office.js';

/** A test bot whose hook module is `hooks`. Agate runs in this process, so a global can hand them over. */
function hooked(startBot, hooks, { config = {}, ...options } = {}) {
  vi.stubGlobal('hooksUnderTest', hooks);
  const files = { 'hooks.mjs': 'export default globalThis.hooksUnderTest' };
  return startBot('telegram', { ...options, files, config: { ...config, hooks: ['./hooks.mjs'] } });
}

const broken = () => JSON.parse('{');

test('UserPromptSubmit rewrites a message or blocks it, and blocks when it fails', async ({ startBot }) => {
  const decisions = { pin: () => ({ action: 'rewrite', text: 'masked' }), rude: () => ({ action: 'block' }), broken };
  const s = await hooked(startBot, { UserPromptSubmit: ({ text }) => decisions[text]() });
  const place = s.open('rude');
  await s.sees(place, 'rules block it');
  s.say(place, 'broken');
  await s.until(() => s.count(place, 'rules block it') === 2);
  s.say(place, 'pin');
  await s.sees(place, 'answer1');
  expect(s.model.requests.map(promptOf)).toEqual(Array(2).fill(expect.stringContaining('masked')));
  expect(s.model.requests.map(promptOf).join()).not.toMatch(/\b(pin|rude|broken)\b/);
});

test('PreToolUse blocks, rewrites within the policy, asks a reviewer, and blocks when it fails', async ({
  startBot,
  office,
}) => {
  const decisions = {
    block: () => ({ action: 'block', reason: 'Not on Sundays.' }),
    broken,
    escape: () => ({ action: 'rewrite', tool: 'write_file', args: { path: 'a', content: '' } }),
    lower: () => ({ action: 'rewrite', tool: 'office__look', args: {} }),
    cap: () => ({ action: 'rewrite', args: { amount: 5 } }),
    ask: () => ({ action: 'request_permission', reason: 'a large sum' }),
  };
  const main = callsOnce(...Object.keys(decisions).map((want) => ['office__pay', { want }]));
  const s = await hooked(
    startBot,
    { PreToolUse: ({ args }) => decisions[args.want]() },
    { config: office.config(), main },
  );
  const place = s.open('go');
  const card = await s.card('Allow');
  expect(card.text).toContain('a large sum');
  s.press(card, 'Allow');
  await s.sees(place, 'alldone');

  expect(office.calls.map(({ args }) => args)).toEqual([{ amount: 5 }, { want: 'ask' }]);
  expect(resultsIn(s)[0]).toContain('Not on Sundays.');
  expect((await s.events('tool_call')).slice(0, 5).map(({ rule }) => rule)).toEqual([
    'blocked by PreToolUse in hooks.mjs',
    'The PreToolUse hook in hooks.mjs threw.',
    'no rule allows it, after a rewrite by PreToolUse in hooks.mjs',
    'a rewrite by PreToolUse in hooks.mjs lowered the effect or data class',
    'allow: office__*, rewritten by PreToolUse in hooks.mjs',
  ]);
});

test('an approval does not cover arguments that a hook has changed since', async ({ startBot, office }) => {
  let amount = 5;
  const options = { config: office.config({ ask: ['office__pay'] }), main: callsOnce(['office__pay', {}]) };
  const s = await hooked(startBot, { PreToolUse: () => ({ action: 'rewrite', args: { amount } }) }, options);
  s.open('go');
  const card = await s.card('Allow');
  amount = 5000;
  s.press(card, 'Allow');
  await s.deskShows('"amount": 5000');
  expect(office.calls).toEqual([]);
});

test('PostToolUse sees all of a result, adds to it or withholds it, and withholds when it fails', async ({
  startBot,
  office,
}) => {
  const long = 'x'.repeat(30_000);
  const outputs = [long, `${long} classified`, 'broken'];
  office.tools.look = ({ n }) => outputs[n];
  function PostToolUse({ result: { text } }) {
    if (text === 'broken') broken();
    return text.includes('classified') ? { action: 'withhold' } : { action: 'add_context', text: `noted ${MODEL_KEY}` };
  }
  const main = callsOnce(...outputs.map((_, n) => ['office__look', { n }]));
  const s = await hooked(startBot, { PostToolUse }, { config: office.config(), main });
  await s.sees(s.open('go'), 'alldone');
  const withheld = expect.stringContaining('withheld');
  expect(resultsIn(s)).toEqual([expect.stringMatching(/read_result.*noted/s), withheld, withheld]);
  expect(resultsIn(s)[0]).not.toContain(MODEL_KEY);
});

test("PreVerify's requirements reach the judge, and its misses fail what the judge passed", async ({ startBot }) => {
  const s = await hooked(startBot, {
    PreVerify: ({ attempt }) => ({
      action: 'strengthen',
      requirements: ['cites a ticket'],
      misses: attempt === 1 ? ['no totals'] : [],
    }),
  });
  const place = s.open('go');
  await s.sees(place, 'answer2');
  expect(s.texts(place)).toEqual(['answer2']);
  expect(promptOf(s.asked('judge')[0])).toContain('cites a ticket');
  expect(promptOf(s.asked('main')[1])).toContain('no totals');
});

test.for([
  ['PostVerify', 'revise'],
  ['Stop', 'continue'],
])('%s can %s a passed answer, which is then judged again', async ([name, action], { startBot }) => {
  const s = await hooked(startBot, {
    [name]: ({ attempt }) => (attempt > 1 ? undefined : { action, reason: 'shorter' }),
  });
  const place = s.open('go');
  await s.sees(place, 'answer2');
  expect(s.texts(place)).toEqual(['answer2']);
  expect(promptOf(s.asked('main')[1])).toContain('shorter');
  expect(s.asked('judge')).toHaveLength(2);
});

test('Stop continues only within the repair budget', async ({ startBot }) => {
  const s = await hooked(startBot, { Stop: () => ({ action: 'continue', reason: 'more' }) });
  expect(await s.sees(s.open('go'), 'answer')).toBe('answer3');
});

test.for([
  ['PostVerify escalates', { PostVerify: () => ({ action: 'escalate', reason: 'legal' }) }, 'legal'],
  ['PostVerify accepts a failed one', { PostVerify: () => ({ action: 'accept' }) }, 'Only a person', () => FAIL],
  ['PreVerify fails', { PreVerify: broken }, 'PreVerify hook in hooks.mjs threw'],
  ['PostVerify fails', { PostVerify: broken }, 'PostVerify hook in hooks.mjs threw'],
  ['Stop fails', { Stop: broken }, 'Stop hook in hooks.mjs threw'],
])('an answer is held when %s', async ([, hooks, why, judge], { startBot }) => {
  const s = await hooked(startBot, hooks, { judge });
  const place = s.open('go');
  expect((await s.card('Approve')).text).toContain(why);
  await s.settled();
  expect(s.texts(place)).toEqual([expect.stringContaining('held for review')]);
  expect(s.asked('main')).toHaveLength(1);
});

test('observers see a session, its sub-agent and its compaction, and their failures change nothing', async ({
  startBot,
}) => {
  const seen = [];
  const names = ['SessionStart', 'SubagentStart', 'SubagentStop', 'PreCompact', 'PostCompact', 'SessionEnd'];
  const observer = (name) => (event) => broken(seen.push({ name, ...event }));
  const replies = [
    { toolCalls: [{ name: 'delegate_task', input: { tasks: ['count'] } }] },
    { text: 'seven' },
    { text: 'first' },
    { status: 400, message: 'prompt is too long: 300000 tokens > 200000 maximum' },
    { text: 'a summary' },
    { text: 'second' },
  ];
  const s = await hooked(startBot, Object.fromEntries(names.map((name) => [name, observer(name)])), {
    config: { agents: { default: { tools: { allow: ['delegate_task'] } } } },
    main: (_, n) => replies[n - 1],
  });
  const place = s.open('go');
  await s.sees(place, 'first');
  s.say(place, 'more');
  await s.sees(place, 'second');
  s.say(place, '!new');
  await s.until(() => seen.at(-1).name === 'SessionEnd');

  expect(seen.filter(({ sessionId }) => sessionId === seen[0].sessionId)).toMatchObject([
    { name: 'SessionStart', agent: 'default', mode: 'DAEMON' },
    { name: 'SubagentStart', task: 'count' },
    { name: 'SubagentStop', result: 'seven', isError: false },
    { name: 'PreCompact' },
    { name: 'PostCompact', summary: 'a summary' },
    { name: 'SessionEnd' },
  ]);
});
