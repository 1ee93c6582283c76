import { execFileSync } from 'node:child_process';
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { catalog } from '../../../apps/cli/catalog.js';
import { withValues } from '../../../apps/cli/init/files.js';
import { parseEnvFile } from '../../../libs/config/env-file.js';
import { loadConfig } from '../../../libs/config/load.js';
import { runAgate } from '../../support/agate-process.js';
import { MODEL_KEY, test as withBot } from '../../support/bot.js';
import { KEYS, openPty } from '../../support/pty.js';

const CODE = /agate-\d{6}/;

/** A test bot in an empty folder. `pty` runs a command at a terminal, with the stand-ins' addresses and no secret. */
const test = withBot.extend({
  async empty({ startBot }, use) {
    const terminals = [];
    await use(async (platform) => {
      const s = await startBot(platform, { start: false });
      await rm(join(s.dir, 'agate.yaml'));
      const addresses = Object.fromEntries(Object.entries(s.env).filter(([name]) => name.endsWith('_URL')));
      return Object.assign(s, {
        written: () => loadConfig({ cwd: s.dir, env: {}, catalog }),
        pty(args, env = addresses) {
          terminals.push(openPty(s.dir, env, args));
          return terminals.at(-1);
        },
      });
    });
    await Promise.all(terminals.map((each) => each.stop()));
  },
});

describe.concurrent('at a terminal', () => {
  test('Telegram: from an empty folder to an answer, and the code is not answered', async ({ empty }) => {
    const s = await empty('telegram');
    const { asker, stranger } = s.people;
    s.main = (_request, n) => (n === 1 ? { status: 401, message: 'invalid x-api-key' } : { text: `answer${n}` });
    const pty = s.pty(['init']);
    await pty.answer(/Whose models/);
    await pty.answer(/Your Anthropic API key/, 'sk-a-wrong-key');
    await pty.answer(/invalid x-api-key\. Set ANTHROPIC_API_KEY.*What now/s);
    await pty.answer(/Your Anthropic API key/, ` ANTHROPIC_API_KEY="${MODEL_KEY}"`);
    await pty.answer(/Where will it live/);
    await pty.answer(/The bot's token/, s.env.TELEGRAM_BOT_TOKEN);
    const [code] = await pty.sees(CODE);
    s.open('agate-000000', stranger);
    await s.sees(stranger, 'being set up');
    s.open(code.toUpperCase());
    await pty.answer(/Where should answers/);
    await s.write('Our handbook/leave.md', 'Everyone has 25 days of leave.');
    await pty.answer(/Which folder of documents/, 'handbook');
    await pty.answer(/There is no folder.*Which folder of documents/s, '"~/Our handbook/"');
    expect(await pty.exited).toBe(0);

    expect(pty.screen()).not.toContain(MODEL_KEY);
    expect(pty.screen()).not.toContain(s.env.TELEGRAM_BOT_TOKEN);
    expect(await s.written()).toMatchObject({
      bindings: [{ platform: 'telegram', chat: 'dm', users: [`${asker}`] }],
      review: { desk: { chat: { chat: `${asker}` }, reviewers: [`${asker}`] } },
      knowledge: { docs: { path: expect.stringMatching(/\/Our handbook$/) } },
      agents: { default: { knowledge: ['docs'] } },
      providers: { anthropic: { apiKey: MODEL_KEY, baseUrl: s.model.url } },
    });
    await s.write('agate.yaml', `${await s.read('agate.yaml')}console: { port: 0 }\n`);
    await s.start();
    await s.sees(s.open('Hello'), 'answer3');
    await s.settled();
    expect(s.texts(asker)).toEqual(['Got it. Go back to the terminal.', 'answer3']);
  });

  test.for([
    ['slack', /socket_mode_enabled: true/, ['SLACK_APP_TOKEN', 'SLACK_BOT_TOKEN']],
    [
      'discord',
      /client_id=200000000000000001&scope=bot\+applications.commands&permissions=309237746688/,
      ['DISCORD_BOT_TOKEN'],
    ],
  ])('%s: finds both channels, and no restart answers the codes', async ([platform, printed, tokens], { empty }) => {
    const s = await empty(platform);
    const { asker, reviewer } = s.people;
    const [home, desk] = s.server.channels;
    const pty = s.pty(['init', '--provider', 'Anthropic', '--messenger', platform]);
    await pty.answer(/API key/, MODEL_KEY);
    for (const name of tokens) await pty.answer(name.includes('APP') ? /◆ +An app-level/ : /◆ +The bot/, s.env[name]);
    s.server.say({ user: asker, channel: home, text: (await pty.sees(CODE))[0] });
    await pty.answer(/Who may talk/, KEYS.down);
    await pty.answer(/Where should answers/);
    s.server.say({ user: reviewer, channel: desk, text: (await pty.sees(CODE))[0] });
    await pty.answer(/Which folder of documents/);
    expect(await pty.exited).toBe(0);

    expect(pty.screen()).toMatch(printed);
    expect(await s.written()).toMatchObject({
      bindings: [
        { chat: 'dm', users: [asker] },
        { chat: home, users: platform === 'slack' ? ['members'] : '*' },
      ],
      review: { desk: { chat: { chat: desk }, reviewers: [asker, reviewer] } },
    });
    await s.write('agate.yaml', `${await s.read('agate.yaml')}console: { port: 0 }\n`);
    await s.until(() => !s.server.connected());
    await s.start();
    await s.sees(s.open('Hello'), 'answer2');
    let missed;
    await s.restart('stop', () => (missed = s.open('Still there?')));
    await s.sees(missed, 'answer3');
    await s.settled();
    expect(s.asked('main')).toHaveLength(3);
  });

  test('flags that cannot work are refused before the first question', async ({ empty }) => {
    const s = await empty('telegram');
    const pty = s.pty(['init', '--review-chat', '-1000500']);
    expect((await pty.sees(/Pass --user|Whose models/))[0]).toBe('Pass --user');
    expect(await pty.exited).toBe(1);
  });

  test('`start` offers the wizard, and Ctrl-C while it waits writes nothing', async ({ empty }) => {
    const s = await empty('telegram');
    const pty = s.pty(['start'], s.env);
    for (const question of [/Set up a bot now/, /Whose models/, /Where will it live/]) await pty.answer(question);
    await pty.sees(CODE);
    expect(await pty.stop()).toBe(1);
    expect(pty.screen()).toContain('No file was written');
    expect(await readdir(s.dir)).toEqual([]);
  });
});

describe.concurrent('by flags', () => {
  test('writes what it is told, with a .env that is private and that git ignores', async ({ empty }) => {
    const s = await empty('telegram');
    execFileSync('git', ['init', '-q'], { cwd: s.dir });
    await s.write('.gitignore', 'build');
    await s.write('.env', '\ufeff# mine\r\nexport OTHER=1\r\nTELEGRAM_BOT_TOKEN=\r\n');
    await s.write('AGENT.md', 'Be brief.');
    const run = await s.cli('init', '--user', '1,2', '--chat', '-1001', '--review-chat', 'Telegram:-1002');
    expect(run).toMatchObject({ code: 0, stderr: '' });
    expect(await s.written()).toMatchObject({
      bindings: [
        { chat: 'dm', users: ['1', '2'] },
        { chat: '-1001', users: ['1', '2'] },
      ],
      review: { desk: { chat: { chat: '-1002' }, reviewers: ['1', '2'] } },
      agents: { default: { instructions: 'Be brief.' } },
      messengers: { telegram: { token: s.env.TELEGRAM_BOT_TOKEN, apiUrl: s.server.url } },
    });
    expect(await s.read('.env')).toMatch(/^# mine\nexport OTHER=1\n/);
    expect((await stat(join(s.dir, '.env'))).mode & 0o777).toBe(0o600);
    expect(String(execFileSync('git', ['check-ignore', '.env', 'build'], { cwd: s.dir }))).toBe('.env\nbuild\n');
  });

  test.for([{}, { OWN_API_KEY: 'own-key-0123' }])('sets up a server of your own, with %j', async (key, { empty }) => {
    const s = await empty('telegram');
    Object.assign(s.env, key);
    const run = await s.cli('init', '--user', '1', '--base-url', `${s.model.url}/v1/`, '--model', 'qwen3:8b');
    expect(run).toMatchObject({ code: 0 });
    expect(await s.written()).toMatchObject({
      models: { main: { provider: 'own', id: 'qwen3:8b' } },
      providers: { own: { api: 'openai-chat', baseUrl: `${s.model.url}/v1`, apiKey: key.OWN_API_KEY } },
    });
    expect(s.model.requests[0].headers.authorization).toBe(key.OWN_API_KEY && `Bearer ${key.OWN_API_KEY}`);
  });

  test.for([
    ['agate.yaml', '# mine\n'],
    ['.env', 'ANTHROPIC_API_KEY=my-other-key\n'],
  ])('replaces what is in %s only with --force', async ([name, text], { empty }) => {
    const s = await empty('telegram');
    await s.write(name, text);
    const args = ['init', '--offline', '--user', '1'];
    expect(await s.cli(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') });
    expect([await readdir(s.dir), await s.read(name)]).toEqual([[name], text]);
    expect(await s.cli(...args, '--force')).toMatchObject({ code: 0, stderr: '' });
    expect(await s.read(name)).not.toContain(text);
    expect([s.server.calls, s.model.requests]).toEqual([[], []]);
  });

  test.for([
    [[], {}, 'Pass --user'],
    [['--user', 'U0123', '--chat', '#general'], {}, 'click the channel name'],
    [['--provider', 'anthropic'], { ANTHROPIC_API_KEY: '' }, 'Set ANTHROPIC_API_KEY'],
    [['--user', 'U0123ABCD', '--knowledge', 'handbook'], {}, '--knowledge: There is no folder'],
    [[], { SLACK_APP_TOKEN: 'xoxb-fake' }, 'swapped'],
  ])('refuses %j with %j', async ([args, env, fix], { empty }) => {
    const s = await empty('slack');
    const run = await runAgate(s.dir, { ...s.env, ...env }, ['init', '--offline', ...args]);
    expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining(fix) });
    expect(await readdir(s.dir)).toEqual([]);
  });
});

test('any key that Agate accepts is read back from .env as it was written', () => {
  const key = fc.stringMatching(/^[!#-&(-~]{1,30}$/);
  fc.assert(
    fc.property(key, key, (old, fresh) => {
      const text = withValues(withValues('B=2', { A_KEY: old }), { A_KEY: fresh });
      const { entries, problems } = parseEnvFile('.env', text);
      expect([problems, entries.get('A_KEY').value, entries.get('B').value]).toEqual([[], fresh, '2']);
    }),
    { seed: 1, numRuns: 500 },
  );
});
