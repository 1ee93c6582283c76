import { spawn } from 'node:child_process';
import { once } from 'node:events';
import sharp from 'sharp';
import { describe } from 'vitest';
import { catalog } from '../../../apps/cli/catalog.js';
import { loadConfig } from '../../../libs/config/load.js';
import { MODES } from '../../../libs/core/authority.js';
import { silentLog } from '../../../libs/core/log.js';
import { DELEGATE_TASK } from '../../../libs/delegation/manifests.js';
import { findProgram } from '../../../libs/programs/find.js';
import { builtInTools } from '../../../libs/tools/built-in.js';
import { bindPlan } from '../../../libs/tools/plan.js';
import { test, toolResults } from '../../support/bot.js';

const PROGRAMS = ['Xvfb', 'xdotool', 'scrot', 'xev'];
const installed = (await Promise.all(PROGRAMS.map((name) => findProgram(name)))).every(Boolean);
if (!installed) console.warn('The computer tests are skipped. On Debian: apt install xvfb xdotool scrot x11-utils');

/** A display of its own with one window, which reports what is done to it. */
async function openWindow(onTestFinished) {
  const args = ['-displayfd', '1', '-nolisten', 'tcp', '-screen', '0', '640x480x24'];
  const server = spawn('Xvfb', args, { stdio: ['ignore', 'pipe', 'ignore'] });
  onTestFinished(() => void server.kill());
  const display = `:${String(await once(server.stdout, 'data')).trim()}`;
  const env = { PATH: process.env.PATH, DISPLAY: display };
  const window = spawn('stdbuf', ['-oL', 'xev', '-geometry', '640x480+0+0', '-bw', '0'], { env });
  let events = '';
  await new Promise((resolve) =>
    window.stdout.on('data', (data) => {
      events += data;
      if (events.includes('Expose')) resolve(undefined);
    }),
  );
  return { display, all: (pattern) => [...events.matchAll(pattern)].map((match) => match.slice(1).join(' ')) };
}

const inTurn = (actions) => (request) => {
  const input = actions[toolResults(request).length];
  return input ? { toolCalls: [{ name: 'computer', input }] } : { text: 'alldone' };
};
const configFor = (display) => ({
  computer: { display, inChats: true },
  agents: { default: { tools: { allow: ['computer'] } } },
});

describe.skipIf(!installed)('the computer tool', () => {
  test('works a real window, with a receipt for each action and only recent screenshots', async ({
    startBot,
    expect,
    onTestFinished,
  }) => {
    const { display, all } = await openWindow(onTestFinished);
    const actions = [
      { action: 'screenshot' },
      { action: 'click', x: 200, y: 150, button: 'right' },
      { action: 'type', text: '-a exec' },
      { action: 'key', key: 'Return' },
      { action: 'scroll', x: 300, y: 100, direction: 'down', count: 2 },
      { action: 'click', x: 640, y: 0 },
      { action: 'key', key: 'a exec' },
      { action: 'screenshot' },
      { action: 'click', x: 100, y: 300 },
    ];
    const s = await startBot('telegram', { main: inTurn(actions), config: configFor(display) });
    await s.sees(s.open('work'), 'alldone');

    const presses = all(/ButtonPress.*?root:\((\d+,\d+)\).*?button (\d)/gs);
    expect(presses).toEqual(['200,150 3', '300,100 5', '300,100 5', '100,300 1']);
    expect(all(/KeyPress.*?keysym \w+, (\w+)/gs).join(' ')).toBe('minus a space e x e c Return');
    expect(await s.sql("SELECT FROM receipt WHERE state = 'committed'")).toHaveLength(actions.length - 1);

    const results = toolResults(s.asked('main').at(-1));
    expect(results[5].text).toContain('outside');
    expect(results[6].text).toContain('schema');
    const images = s
      .asked('main')
      .at(-1)
      .messages.flatMap((message) => message.images ?? []);
    expect(images).toHaveLength(2);
    expect(await sharp(Buffer.from(images[1].split(',')[1], 'base64')).metadata()).toMatchObject({
      width: 640,
      height: 480,
    });
    expect(s.asked('judge')[0].messages.flatMap((message) => message.images ?? [])).toEqual([images[1]]);
  });

  test('two conversations never type at once', async ({ startBot, expect, onTestFinished }) => {
    const { display, all } = await openWindow(onTestFinished);
    const main = (request) =>
      inTurn([{ action: 'type', text: /say (.)/.exec(request.messages[0].text)[1].repeat(40) }])(request);
    const s = await startBot('slack', { main, config: configFor(display) });
    await Promise.all([s.open('say a'), s.open('say b')].map((place) => s.sees(place, 'alldone')));
    expect(all(/KeyPress.*?keysym \w+, (\w+)/gs).join('')).toMatch(/^(a{40}b{40}|b{40}a{40})$/);
  });

  const ALL = ['computer', 'delegate_task', 'run_bash'];
  const NO_COMPUTER = ALL.slice(1);

  // With all three named in `allow`. Where none is named, a terminal asks and every other mode denies.
  test.for([
    [undefined, { DAEMON: NO_COMPUTER, SCHEDULER: NO_COMPUTER, IPC: NO_COMPUTER, REPL: NO_COMPUTER, HEADLESS: [] }],
    [{ display: ':9' }, { DAEMON: NO_COMPUTER, SCHEDULER: NO_COMPUTER, IPC: ALL, REPL: ALL, HEADLESS: [] }],
    [
      { display: ':9', inChats: true },
      { DAEMON: ALL, SCHEDULER: NO_COMPUTER, IPC: ALL, REPL: ALL, HEADLESS: [] },
    ],
  ])(
    'every mode against every restricted tool, with computer: %j',
    async ([computer, offered], { startBot, expect }) => {
      const s = await startBot('telegram', { start: false, config: { computer } });
      const builtIn = await builtInTools(await loadConfig({ cwd: s.dir, env: {}, catalog }), silentLog, {
        terminal: true,
      });
      const ruled = (mode, allow, verdict) => {
        const tools = [...builtIn('default', mode), DELEGATE_TASK];
        const { entries } = bindPlan({ generation: 0, tools }, { allow, ask: [], deny: [] }, mode);
        return ALL.filter((name) => entries.get(name)?.ruling.verdict === verdict);
      };
      for (const mode of MODES) {
        expect(ruled(mode, ALL, 'allow'), mode).toEqual(offered[mode]);
        expect(ruled(mode, ['*'], 'allow'), mode).toEqual([]);
        expect(ruled(mode, ['*'], 'ask'), mode).toEqual(mode === 'IPC' || mode === 'REPL' ? offered[mode] : []);
      }
    },
  );
});
