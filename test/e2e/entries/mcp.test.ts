import { FINAL_FAIL, gate } from '../../support/bot.js';
import { never, test, withWorkspace } from './desk.js';

test.concurrent.for([true, false])('run_agent, with a daemon: %s', async (daemon, { desk, expect }) => {
  const slow = gate();
  const s = await desk({
    daemon,
    main: () => slow.after({ text: 'the answer' }),
    config: {
      ...withWorkspace({ allow: ['*', 'run_bash', 'delegate_task'], ask: ['edit_file'] }),
      hooks: daemon ? [] : ['h.mjs'],
    },
    files: { 'h.mjs': 'export default { SessionStart() { process.stdout.write("noise\\n") } }' },
  });
  const { client, run, errors } = await s.host();
  expect((await client.listTools()).tools).toMatchObject([
    { name: 'run_agent', inputSchema: { required: ['prompt'] } },
  ]);

  expect(await run('hello', { onprogress: slow.open })).toEqual({ content: [{ type: 'text', text: 'the answer' }] });
  expect(await s.events('turn_started')).toMatchObject([{ mode: 'HEADLESS' }]);
  const offered = s.asked('main')[0].tools.map(({ name }) => name);
  expect(offered.filter((name) => /^(run_bash|delegate_task|edit_file|write_file)$/.test(name))).toEqual([
    'write_file',
  ]);

  s.judge = () => FINAL_FAIL;
  const held = await run('hello');
  expect(held).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('held for review') }] });
  expect(JSON.stringify(held)).not.toContain('the answer');

  s.main = () => ({ stop: 'refusal' });
  expect(await run('hello')).toMatchObject({ isError: true, content: [{ text: 'Stopped: model_refusal.' }] });
  expect(await run(' ')).toMatchObject({ isError: true, content: [{ text: 'The prompt is empty.' }] });
  expect(errors).toEqual([]);

  s.main = never;
  const cancel = new AbortController();
  const cancelled = run('hello', { signal: cancel.signal }).catch(() => {});
  await s.until(() => s.asked('main').length === 4);
  cancel.abort();
  await cancelled;
  await s.until(async () => (await s.events('outcome')).at(-1).outcome.reason === 'user_cancelled');
});

test.concurrent('servers that start together in an empty folder all answer', async ({ desk, expect }) => {
  const s = await desk({ privateCluster: true, main: () => ({ text: 'fine' }) });
  const hosts = await Promise.all([s.host(), s.host(), s.host()]);
  const results = await Promise.all(hosts.map(({ run }) => run('hello')));
  expect(results).toEqual(Array(3).fill({ content: [{ type: 'text', text: 'fine' }] }));
});
