import { expect, onTestFinished, test } from 'vitest';
import { openAgateAssay } from '../../apps/cli/crucible/agate-assay.js';
import { startModel } from '../fakes/model/server.js';
import { bareEnv } from '../support/agate-process.js';
import { BUDGET, openLab } from './lab.js';

const verdict = (passed) => ({
  text: JSON.stringify({ passed, misses: passed ? [] : ['No'], reflection: '', retryable: false }),
});

function respond({ model, system, messages }) {
  const last = messages.at(-1);
  if (model === 'judge') return verdict(!JSON.parse(last.text).request.includes('doubted'));
  if (model === 'user') return { text: { 0: 'hello', 1: 'right' }[JSON.parse(last.text).chat.length] ?? 'DONE' };
  if (system.includes('Hang')) return { delayMs: 600_000 };
  if (last.role === 'tool') return { text: 'It is 42.' };
  if (last.text.includes('save'))
    return { toolCalls: [{ name: 'write_file', input: { path: 'out.txt', content: '42' } }] };
  return { text: last.text.includes('right') ? 'It is 42.' : 'It is 7.' };
}

const task = (id, rest = {}) => ({
  id,
  family: id,
  user: { says: [id] },
  expect: { answer: { includes: ['42'] } },
  ...rest,
});

async function agentLab(tasks) {
  const model = await startModel({ respond });
  onTestFinished(model.close);
  const lab = openLab({ 'agate.yaml': '{}', 'AGENT.md': 'Answer.\n' });
  lab.pack('train.jsonl', tasks);
  // A database that is named must be left alone. Nothing listens at this one.
  const DATABASE_URL = `postgresql://agate@localhost/agate?host=${lab.dir}`;
  const env = bareEnv(lab.dir, { ANTHROPIC_API_KEY: 'test-key', ANTHROPIC_BASE_URL: model.url, DATABASE_URL });
  const wiring = { builtIn: (setup) => openAgateAssay(setup, { cwd: lab.dir, env }), say() {} };
  const terms = {
    assay: { kind: 'agate' },
    allowedPaths: ['AGENT.md', 'agate.yaml'],
    models: { main: 'anthropic/main', judge: 'anthropic/judge', user: 'anthropic/user' },
  };
  const replay = (scripts, rest) =>
    lab.replay(
      scripts.map((script) => lab.commit(script)),
      { ...terms, ...rest },
      wiring,
    );
  return { lab, model, replay };
}

const byTask = ({ rows }) =>
  Object.fromEntries(
    rows.map(({ task, reward, correct, delivered, failures }) => [task, [reward, correct, delivered, ...failures]]),
  );

test('correctness and delivery are counted apart, and a candidate changes only its agent', async () => {
  const { lab, model, replay } = await agentLab([
    task('right'),
    task('wrong'),
    task('right-but-doubted'),
    task('save', { expect: { files: { 'out.txt': { equals: '42' } }, tools: { called: ['write_*'] } } }),
    task('played', { user: { plays: 'You are curious.' } }),
  ]);
  const allowing = '{ models: { main: anthropic/better }, agents: { default: { tools: { allow: [write_file] } } } }';
  const peeking = `{ agents: { default: { instructions: ${lab.dir}/train.jsonl } } }`;
  const { attempts } = await replay(
    [allowing, peeking].map((config) => `echo '${config}' > agate.yaml`),
    { budget: { ...BUDGET, calls: 100 } },
  );

  expect(byTask(attempts[0].baseline)).toEqual({
    right: [1, true, true],
    wrong: [0, false, true, 'wrong_answer'],
    'right-but-doubted': [0, true, false, 'held'],
    save: [0, false, true, 'tool_not_called', 'wrong_file'],
    played: [1, true, true],
  });
  expect(byTask(attempts[0].candidate).save).toEqual([1, true, true]);
  expect(attempts[1].problem).toContain('which is not in the commit that is measured');

  expect(new Set(model.requests.map(({ model }) => model))).toEqual(new Set(['main', 'judge', 'user']));
  const rows = attempts.flatMap(({ baseline, candidate }) => [...baseline.rows, ...candidate.rows]);
  expect(rows.reduce((calls, { usage }) => calls + usage.calls, 0)).toBe(model.requests.length);
  const heard = JSON.parse(model.requests.findLast(({ model }) => model === 'user').messages[0].text);
  expect(heard.chat).toEqual([
    { you: 'hello', assistant: 'It is 7.' },
    { you: 'right', assistant: 'It is 42.' },
  ]);
});

test('no trial starts once the budget is spent', async () => {
  const { model, replay } = await agentLab([...'abcdefghij'].map((id) => task(id)));
  const { attempts } = await replay(['echo More >> AGENT.md'], { budget: { ...BUDGET, calls: 1 } });
  expect(attempts[0]).toMatchObject({
    decision: { verdict: 'INVALID' },
    problem: expect.stringContaining('4 of 10 trials'),
  });
  expect(model.requests).toHaveLength(8);
});

test('a model that hangs is stopped at the budget', async () => {
  const { model, replay } = await agentLab([task('a'), task('b')]);
  const { attempts } = await replay(['echo Hang >> AGENT.md'], { budget: { ...BUDGET, seconds: 4 } });
  expect(attempts[0]).toMatchObject({
    decision: { verdict: 'INVALID' },
    problem: expect.stringContaining('stopped at the budget'),
  });
  await expect.poll(() => model.inFlight).toBe(0);
});

test('a task with no rule is refused before the contract is frozen', async () => {
  const { lab, replay } = await agentLab([task('a'), task('b', { expect: {} })]);
  await expect(replay(['true'])).rejects.toThrow(/"b" in .* is malformed:\s+expect: With no rule/);
  await expect(lab.report()).rejects.toThrow('has not started');
});
