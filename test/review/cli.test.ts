import { callsOnce, FINAL_FAIL, test, toolResults } from '../support/bot.js';

const open = (s) => s.until(async () => (await s.sql('SELECT id, session_id FROM review WHERE decision IS NULL'))[0]);

test.concurrent('with no desk, a held answer is decided at the command line, and its record is whole', async ({
  startBot,
  expect,
}) => {
  const s = await startBot('telegram', {
    judge: () => FINAL_FAIL,
    main: () => ({ text: 'draft\u001b[2J' }),
    config: { review: {} },
  });
  const place = s.open('hello');
  const { id, session_id: sessionId } = await open(s);
  expect(JSON.parse((await s.cli('review', 'list', '--json')).stdout)).toMatchObject([{ id }]);
  expect((await s.cli('review', 'show', id)).stdout).toContain('draft⟨U+001B⟩');
  expect(await s.cli('review', 'edit', id, 'my own words')).toMatchObject({ code: 0 });
  await s.sees(place, 'my own words');
  await s.settled();
  expect(await s.cli('review', 'approve', id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Already decided'),
  });

  const { stdout } = await s.cli('sessions', 'show', sessionId);
  expect(stdout).toMatch(
    /100001.*hello.*plan \w{24}.*failed: unsupported claim.*Edited by.*cli:.*cost.*delivery to telegram:100001: sent/s,
  );
  expect(stdout).not.toContain('\u001b');
});

test.concurrent('approve allows a tool request, and revise does not apply to one', async ({ startBot, expect }) => {
  const main = callsOnce(['write_file', { path: 'a.txt', content: 'x' }]);
  const s = await startBot('telegram', { main, config: { agents: { default: { tools: { ask: ['write_file'] } } } } });
  const place = s.open('write');
  const { id } = await open(s);
  expect(await s.cli('review', 'revise', id, 'no')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Allow, Deny'),
  });
  await s.cli('review', 'approve', id);
  await s.sees(place, 'alldone');
  expect(toolResults(s.asked('main')[1])).toMatchObject([{ isError: false }]);
});

test.concurrent('verify names a checkpoint that has been altered', async ({ startBot, expect }) => {
  const s = await startBot();
  await s.sees(s.open('hello'), 'answer1');
  expect(await s.cli('sessions', 'verify')).toMatchObject({ code: 0, stdout: 'Chains checked: 1. Broken: 0.\n' });
  await s.sql("UPDATE checkpoint SET body = replace(body, 'hello', 'hallo')");
  expect(await s.cli('sessions', 'verify')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('1 does not match its hash'),
  });
});
