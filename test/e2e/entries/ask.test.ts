import { spawn } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { dialDaemon } from '../../../apps/cli/local/ipc.js';
import { follow } from '../../../libs/admission/local/follow.js';
import { AGATE, bareEnv, runAgate } from '../../support/agate-process.js';
import { callsOnce, FINAL_FAIL, gate, promptOf, toolResults } from '../../support/bot.js';
import { never, test, WRITE, withWorkspace } from './desk.js';

test.concurrent('standard output holds the answer alone, and a call that needs approval is denied', async ({
  desk,
  expect,
}) => {
  const s = await desk({
    main: callsOnce(WRITE),
    config: { ...withWorkspace(), hooks: ['hooks.mjs'] },
    files: { 'hooks.mjs': 'console.log("noise"); export default {}', 'skills/a/SKILL.md': 'No header' },
  });
  expect(await runAgate(s.dir, s.env, ['ask'], '\ufeffone\r\ntwo\r\n')).toMatchObject({
    code: 0,
    stdout: 'alldone\n',
    stderr: expect.stringMatching(/skills\/a\/SKILL\.md:1: A skill is skipped.*Denied write_file/s),
  });
  expect(await s.events('turn_started')).toMatchObject([{ request: expect.stringMatching(/^[^\ufeff]*one\ntwo$/) }]);
  expect(toolResults(s.asked('main')[1])).toMatchObject([{ isError: true }]);
  expect(await s.read('.agate/.gitignore')).toBe('*\n');
  expect(existsSync(`${s.dir}/work/note.txt`)).toBe(false);
});

test.concurrent('through a daemon: skipping the judge, a hold, a stop, and bad input', async ({ desk, expect }) => {
  const s = await desk({ daemon: true, judge: () => FINAL_FAIL, config: { limits: { messageCharacters: 50 } } });
  expect(JSON.parse((await s.cli('ask', '--no-verify', '--json', 'hi')).stdout)).toMatchObject({
    kind: 'answered',
    by: 'nobody',
    text: 'answer1',
  });

  const held = await s.cli('ask', 'hi');
  expect(held).toMatchObject({ code: 3, stdout: '' });
  expect(held.stderr).not.toContain('answer2');
  const [, id] = /EXTERNAL_VERIFICATION_REQUIRED.*? (\w{24})\b/.exec(held.stderr);
  expect(await s.cli('review', 'approve', id)).toMatchObject({ code: 0 });
  await s.until(async () => (await s.events('outcome')).some(({ outcome }) => outcome.by === 'release'));

  s.main = () => ({ stop: 'refusal' });
  expect(await s.cli('ask', 'hi')).toEqual({ code: 4, stdout: '', stderr: 'Stopped: model_refusal.\n' });
  expect((await s.cli('ask', '--agent', 'nobody', 'hi')).stderr).toContain('no agent "nobody". It has: default');
  expect((await s.cli('ask', 'x'.repeat(51))).stderr).toMatch(
    /messageCharacters allows 50.*agents\.default\.workspace/,
  );
  expect(statSync(`${s.dir}/.agate/run`).mode & 0o777).toBe(0o700);
});

test.concurrent('a lost connection denies the call that waits, also under a long path', async ({ desk, expect }) => {
  const s = await desk({ main: callsOnce(WRITE), config: withWorkspace(), env: { AGATE_DATA_DIR: 'd'.repeat(120) } });
  await s.startDaemon();
  const chat = spawn(process.execPath, [AGATE, 'chat'], { cwd: s.dir, env: bareEnv(s.dir, s.env) });
  chat.stdin.write('write\n');
  await s.until(async () => (await s.events('review_opened')).length > 0).finally(() => chat.kill('SIGKILL'));
  await s.until(async () => (await s.events('outcome')).length > 0);
  expect(await s.events('decision')).toMatchObject([{ decision: { action: 'deny' } }]);
  expect(await s.events('turn_started')).toMatchObject([{ mode: 'IPC' }]);
  expect(existsSync(`${s.dir}/work/note.txt`)).toBe(false);
});

test.concurrent("a line decides no other conversation's review", async ({ desk, expect }) => {
  const s = await desk({ daemon: true, judge: () => FINAL_FAIL });
  const [mine, other] = await Promise.all([1, 2].map(() => dialDaemon(`${s.dir}/.agate`)));
  await Promise.all([mine.open({ entry: 'ask' }), other.open({ entry: 'ask' })]);
  await mine.send('hello');
  const { outcome } = await follow(mine, {});
  expect(await other.decide(outcome.reviewId, 'approve')).toMatchObject({ counted: false });
  expect(await mine.decide(outcome.reviewId, 'approve')).toMatchObject({ counted: true });
});

test.concurrent('a run in its own process shares the global lane with workers, both ways', async ({ desk, expect }) => {
  const gates = [gate(), gate()];
  const main = (_, n) => gates[n - 1]?.after({ text: `answer${n}` }) ?? { text: `answer${n}` };
  const s = await desk({ daemon: true, main, config: { lanes: { global: 1 } } });
  const inLine = (role) =>
    s.until(async () => (await s.sql('SELECT FROM resource_lock WHERE resource LIKE $1', [`lane ${role} %`])).length);

  s.open('first');
  await s.until(() => s.asked('main').length === 1);
  const asking = runAgate(s.dir, { ...s.env, AGATE_DATA_DIR: 'elsewhere' }, ['ask', 'second']);
  await inLine('standalone');
  expect(s.asked('main')).toHaveLength(1);

  gates[0].open();
  await s.until(() => s.asked('main').length === 2);
  const place = s.open('third');
  await inLine('worker');
  expect(s.asked('main')).toHaveLength(2);
  gates[1].open();
  expect(await asking).toMatchObject({ code: 0, stdout: 'answer2\n' });
  await s.sees(place, 'answer3');
});

test.concurrent("it runs its own sub-agents, and none of a shared database's other sessions", async ({
  desk,
  expect,
}) => {
  const s = await desk({ config: withWorkspace({ allow: ['delegate_task'] }) });
  s.spawn(['gateway'], s.tokens);
  await s.until(s.server.connected);
  s.open('for a worker');
  await s.until(async () => (await s.sql('SELECT FROM inbox')).length > 0);

  const delegates = callsOnce(['delegate_task', { tasks: ['a small part'] }]);
  s.main = (request) => (promptOf(request).includes('the whole') ? delegates(request) : { text: 'a report' });
  expect(await s.cli('ask', 'the whole')).toMatchObject({ code: 0, stdout: 'alldone\n' });
  expect((await s.events('turn_started')).map(({ request }) => request)).toEqual(['the whole', 'a small part']);
});

test.concurrent('two runs share one private cluster, and the one that started it leaves first', async ({
  desk,
  expect,
}) => {
  const second = gate();
  const main = (_, n) => (n === 1 ? never() : second.after({ text: 'the later answer' }));
  const s = await desk({ privateCluster: true, main });
  const first = s.spawn(['ask', 'one']);
  await s.until(() => s.asked('main').length === 1);
  const later = s.cli('ask', 'two');
  await s.until(() => s.asked('main').length === 2);

  first.signal('SIGINT');
  expect(await first.exited).toEqual([4, null]);
  expect(first.log()).toContain('user_cancelled');
  second.open();
  expect(await later).toEqual({ code: 0, stdout: 'the later answer\n', stderr: '' });
  expect(s.asked('main')).toHaveLength(2);
  expect(existsSync(`${s.dir}/.agate/postgres/data/postmaster.pid`)).toBe(false);
});
