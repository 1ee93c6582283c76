import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { callsOnce, FINAL_FAIL, gate, promptOf, test, toolResults, verdict } from '../support/bot.js';
import { everything } from './everything.js';

test.concurrent("a person's data is exported, then erased from every table, and nobody else's is", async ({
  startBot,
  expect,
}) => {
  const calls = [
    { name: 'write_file', input: { path: 'note.txt', content: 'zebra' } },
    { name: 'save_memory', input: { text: 'likes a zebra' } },
    { name: 'create_schedule', input: { prompt: 'feed the zebra', every: '1d' } },
    { name: 'delegate_task', input: { tasks: ['count zebra stripes'] } },
  ];
  const s = await startBot('telegram', {
    main(request) {
      if (!promptOf(request).includes('zebra')) return { text: 'fine' };
      return toolResults(request).length > 0 || request.system.includes('another agent')
        ? { text: 'zebra noted' }
        : { toolCalls: calls };
    },
    judge: (request) => (promptOf(request).includes('zebra') ? FINAL_FAIL : verdict()),
    config: {
      agents: { default: { tools: { allow: calls.map(({ name }) => name) } } },
      budgets: [{ per: 'user', period: 'day', usd: 5 }],
    },
  });
  const { asker, reviewer } = s.people;
  s.server.pushMessage({ userId: asker, text: 'my zebra', file: { name: 'a.txt', data: Buffer.from('a zebra file') } });
  await s.card('Approve');
  await s.sees(s.open('my giraffe', reviewer), 'fine');
  await s.settled();

  const exported = JSON.parse((await s.cli('data', 'export', `Telegram:${asker}`)).stdout);
  expect(exported).toMatchObject({ memories: [{}], schedules: [{ prompt: 'feed the zebra' }] });
  expect(exported.sessions.flatMap(({ files }) => files.map(({ base64 }) => atob(base64)))).toEqual(['a zebra file']);
  expect(JSON.stringify(exported)).toMatch(/my zebra.*zebra noted/);
  expect(JSON.stringify(exported)).not.toContain('giraffe');
  const workspace = join(s.dir, '.agate/workspaces', exported.messages[0].sessionId);

  expect(await s.cli('data', 'erase', `telegram:${asker}`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--yes'),
  });
  expect(existsSync(workspace)).toBe(true);
  expect(await s.cli('data', 'erase', `telegram:${asker}`, '--yes')).toMatchObject({ code: 0 });
  const left = await everything(s);
  expect(left).not.toMatch(new RegExp(`zebra|\\b${asker}\\b|User${asker}`));
  expect(left).toContain('giraffe');
  expect(existsSync(workspace)).toBe(false);
  expect(
    await Promise.all([s.cli('data', 'export', `telegram:${asker}`), s.cli('data', 'erase', 'telegram:@bob', '--yes')]),
  ).toMatchObject([
    { code: 1, stdout: '', stderr: expect.stringContaining(`Nothing is stored about telegram:${asker}`) },
    { code: 1, stdout: '', stderr: expect.stringContaining('Not a telegram user id') },
  ]);

  s.say(asker, 'hello again');
  await s.sees(asker, 'fine');
  expect(s.asked('main').at(-1).messages).toHaveLength(1);
  expect(s.count(asker, 'damaged')).toBe(0);
});

test.concurrent("a terminal's saved file goes with the last session that has it, and its history with the person", async ({
  startBot,
  expect,
}) => {
  const s = await startBot('telegram', {
    main: callsOnce(['send_file', { path: 'a.txt' }]),
    config: { agents: { default: { workspace: 'work', tools: { allow: ['send_file'] } } } },
    files: { 'work/a.txt': 'zebra', '.agate/chat-history': 'my zebra\n' },
    start: false,
  });
  const ask = async () => JSON.parse((await s.cli('ask', '--json', 'my zebra')).stdout);
  const [{ sessionId, files }] = await Promise.all([ask(), ask()]);
  const left = () => [files[0], join(s.dir, '.agate/chat-history')].map((path) => existsSync(path));

  expect(await s.cli('data', 'erase', sessionId, '--yes')).toMatchObject({ code: 0 });
  expect(left()).toEqual([true, true]);
  expect(await s.cli('data', 'erase', `cli:${userInfo().username}`, '--yes')).toMatchObject({ code: 0 });
  expect(left()).toEqual([false, false]);
  expect(await everything(s)).not.toContain('zebra');
});

test.concurrent('a turn that is running when its session is erased writes nothing back, and is not caught up on', async ({
  startBot,
  expect,
}) => {
  const slow = gate();
  const s = await startBot('slack', { main: (_, n) => slow.after({ text: `answer${n}` }) });
  const place = s.open('my zebra');
  await s.until(() => s.asked('main').length === 1);
  const [{ id }] = await s.sql('SELECT id FROM session');
  await s.cli('data', 'erase', id, '--yes');
  slow.open();
  await s.restart();
  await s.sees(s.open('hello'), 'answer2');
  await s.settled();
  expect(s.count(place, 'answer')).toBe(0);
  expect(await everything(s)).not.toContain('zebra');
});

test.concurrent('retention is off by default, and then erases only what has been silent that long', async ({
  startBot,
  expect,
}) => {
  const s = await startBot();
  await s.sees(s.open('my zebra'), 'answer1');
  await s.sql("UPDATE session SET active_at = now() - interval '31 days'");
  await s.restart();
  await s.sees(s.open('my giraffe', s.people.reviewer), 'answer2');
  expect(await everything(s)).toContain('zebra');
  await s.restart('stop', () => s.configure({ retention: '30d' }));
  await s.until(async () => !(await everything(s)).includes('zebra'));
  expect(await everything(s)).toContain('giraffe');
});
