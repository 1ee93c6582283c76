import { execFileSync } from 'node:child_process';
import { mkdir, readdir } from 'node:fs/promises';
import { promptOf, test, toolResults } from '../support/bot.js';
import { createEmptyDatabase, query } from '../support/postgres.js';
import { runWarm } from '../support/warm-agate.js';

const main = (request) => {
  const last = request.messages.at(-1);
  const path = /write (\w+)/.exec(last.text)?.[1];
  if (last.role === 'user' && path) return { toolCalls: [{ name: 'write_file', input: { path, content: 'kept' } }] };
  return { text: `done ${toolResults(request).length}, after ${request.messages.length}` };
};

test.concurrent('a backup of a running bot is restored whole into an empty folder, and nothing happens twice', {
  timeout: 120_000,
}, async ({ startBot, expect }) => {
  const s = await startBot('slack', {
    process: true,
    privateCluster: true,
    main,
    config: { agents: { default: { tools: { ask: ['write_file'] } } } },
  });
  const place = s.open('write first');
  s.press(await s.card('Allow'), 'Allow');
  await s.sees(place, 'done 1');
  await s.deskShows('Allowed by');
  s.say(place, 'write second');
  const card = await s.card('Allow');
  const [{ id }] = JSON.parse((await s.cli('sessions', 'list', '--json')).stdout);
  execFileSync('mkfifo', [`${s.dir}/.agate/workspaces/pipe`]);
  expect(await s.cli('backup', 'saved')).toMatchObject({ code: 0, stderr: expect.stringMatching(/Left out .*pipe: /) });
  expect(await s.cli('backup', 'saved')).toMatchObject({ code: 1, stderr: expect.stringContaining('exists already') });

  // After the backup, the call is allowed and run, and another message is answered.
  s.press(card, 'Allow');
  await s.sees(place, 'done 2');
  await s.sees(s.open('later'), 'done 0');
  await s.restart('stop', async () => {
    expect(await s.cli('restore', 'saved')).toMatchObject({ code: 1, stderr: expect.stringContaining('not empty') });
    s.env.AGATE_DATA_DIR = 'fresh';
    expect((await s.cli('restore', 'saved')).stdout).toContain('Sessions: 1. Unfinished, and so stopped: 1.');
    expect((await s.cli('review', 'list', '--json')).stdout).toBe('[]\n');
  });
  const calls = s.asked('main').length;
  await s.sees(place, 'Stopped');
  await s.deskShows('Withdrawn by a restore');
  s.say(place, 'still there?');
  await s.until(() => s.count(place, 'done') === 3);

  expect(s.asked('main')).toHaveLength(calls + 1);
  expect(promptOf(s.asked('main').at(-1))).toMatch(/write first.*done 1.*still there/s);
  expect(await s.read('fresh/.gitignore')).toBe('*\n');
  expect(await s.read(`fresh/workspaces/${id}/first`)).toBe('kept');
  await expect(s.read(`fresh/workspaces/${id}/second`)).rejects.toThrow('ENOENT');
  expect((await s.cli('sessions', 'verify')).code).toBe(0);
});

test.concurrent("a backup moves to a fleet's database with its unsent replies dropped, and a damaged one changes nothing", async ({
  startBot,
  expect,
}) => {
  const s = await startBot();
  await s.sees(s.open('hello'), 'answer1');
  await s.bot.stop();
  await s.sql("UPDATE outbox SET state = 'pending'");
  await s.sql("INSERT INTO console_token VALUES ('hash', 'cookie', '{}', now() + interval '1 hour')");
  expect((await s.cli('backup', 'agate.yaml/x')).stderr).toMatch(/No backup was made.*EEXIST.*\n$/);
  await s.cli('backup', 'saved');
  const url = await createEmptyDatabase();
  const there = (...args) => runWarm(s.dir, { DATABASE_URL: url }, args);

  await s.write('damaged/database.dump', 'not a dump');
  expect(await there('restore', 'damaged')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('pg_restore failed'),
  });
  expect((await there('restore', 'saved')).stdout).toContain('Unsent parts dropped: 1');
  expect(await query(url, 'SELECT state FROM outbox')).toEqual([{ state: 'failed' }]);
  expect(await query(url, 'SELECT FROM console_token')).toEqual([]);
  expect(await query(url, 'SELECT * FROM checkpoint')).toEqual(await s.sql('SELECT * FROM checkpoint'));

  await query(url, 'CREATE TABLE agate_restoring ()');
  expect(await there('sessions', 'list')).toMatchObject({ code: 1, stderr: expect.stringContaining('restore') });
});

test.concurrent('with no database, a command that only reads says so, and one that adds creates it', async ({
  startBot,
  expect,
}) => {
  const s = await startBot('telegram', { start: false, privateCluster: true });
  const refusal = {
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/no database yet in .*\.agate\..*AGATE_DATA_DIR/),
  };
  expect(await s.cli('data', 'erase', 'telegram:1', '--yes')).toMatchObject(refusal);
  expect(await s.cli('review', 'list', '--json')).toMatchObject({ ...refusal, code: 0, stdout: '[]\n' });
  expect(await readdir(s.dir)).toEqual(['agate.yaml']);
  await mkdir(`${s.dir}/.agate`);
  expect(await s.cli('backup', 'saved')).toMatchObject(refusal);
  expect(await s.cli('schedules', 'add', 'sum up', '--chat', 'telegram:-1001', '--every', '1d')).toMatchObject({
    code: 0,
    stderr: '',
  });
  expect(await readdir(`${s.dir}/.agate`)).not.toContain('.gitignore');
});
