import { execFile } from 'node:child_process';
import { tmpdir } from 'node:os';
import { promisify } from 'node:util';
import manifest from '../../package.json' with { type: 'json' };
import { runAgate } from '../support/agate-process.js';
import { gate, promptOf, test } from '../support/bot.js';

test.concurrent('a turn cut by SIGKILL, with its Postgres, is answered once and with its history', async ({
  startBot,
  expect,
}) => {
  const s = await startBot('telegram', { process: true, privateCluster: true });
  const place = s.open('my cat is Miso');
  await s.sees(place, 'answer1');

  const second = await s.cli('start');
  expect(second).toMatchObject({ code: 1, stderr: expect.stringMatching(/already/i) });

  s.main = (_, n) => (n === 2 ? gate().after({}) : { text: 'resumed' });
  s.say(place, 'what is its name?');
  await s.until(() => s.asked('main').length === 2);
  await s.restart('kill');
  await s.sees(place, 'resumed');
  s.say(place, '!help');
  await s.sees(place, '!status');
  expect(s.count(place, 'resumed')).toBe(1);
  expect(promptOf(s.asked('main')[2])).toMatch(/Miso.*answer1.*its name/s);

  await s.bot.stop();
  expect(await s.bot.exited).toEqual([0, null]);
  expect(s.bot.log()).toContain(`"version":"${manifest.version}"`);
  // Node's own warnings, and V8's about a flag that it has dropped, are not JSON.
  expect(s.bot.log()).not.toMatch(/^[^{\n]/m);
});

test.concurrent('--version prints the version alone', async ({ expect }) => {
  expect(await runAgate(tmpdir(), {}, ['--version'])).toEqual({ code: 0, stdout: `${manifest.version}\n`, stderr: '' });
});

test.concurrent('a gateway with no model key and a worker with no token make one bot', async ({ startBot, expect }) => {
  const s = await startBot('telegram', { start: false });
  s.spawn(['gateway'], { ANTHROPIC_API_KEY: '' });
  s.spawn(['worker'], { TELEGRAM_BOT_TOKEN: '' });
  expect(await s.sees(s.open('hello'), 'answer')).toBe('answer1');
});

test.concurrent('with no token and no key it says what to set, and points to the demo', async ({
  startBot,
  expect,
}) => {
  const s = await startBot('telegram', {
    start: false,
    env: { TELEGRAM_BOT_TOKEN: '', ANTHROPIC_API_KEY: '' },
    config: { models: {} },
  });
  const { code, stderr } = await s.cli('start');
  expect(code).toBe(1);
  expect(stderr).toMatch(/TELEGRAM_BOT_TOKEN.*ANTHROPIC_API_KEY.*npm run demo/s);
});

test.concurrent('a mistake in the config names the file and the key', async ({ startBot, expect }) => {
  const s = await startBot('telegram', { start: false, config: { verify: { maxRepair: 1 } } });
  expect(await s.cli('start')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/agate\.yaml.*maxRepair.*maxRepairs/s),
  });
});

test.concurrent('the demo shows a citation, a repair, a release and a resumed turn', async ({ expect }) => {
  const { stdout } = await promisify(execFile)(process.execPath, ['examples/demo/demo.js']);
  expect(stdout).toMatch(
    /stand-in.*agate +You can carry over up to five days[^\n]*\[1\].*leave\.md: Leave › Carrying over.*agate +\$4210.*Approve.*agate +Yes, refunds.*SIGKILL.*agate +\$3900/s,
  );
});
