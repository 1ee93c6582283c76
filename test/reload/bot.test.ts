import { expect } from 'vitest';
import { consoleOf, operatorLink, signedIn, textsOf } from '../console/visitor.js';
import { callsOnce, PLATFORMS, test, toolResults } from '../support/bot.js';
import { openPty } from '../support/pty.js';
import { reload } from './support.js';

const SECRET = 'a-secret-for-the-alerts';
const echo = ({ messages }) => ({
  text: `got ${messages
    .at(-1)
    .text.match(/word\d+x/g)
    .join(' ')}`,
});

test.for(PLATFORMS)('on %s, reloads under load lose and double nothing', async (platform, { startBot }) => {
  const config = (round) => ({ agents: { default: { limits: { rounds: 10 + round } } } });
  const s = await startBot(platform, { main: echo, config: config(0) });
  const asked = [];
  for (let round = 1; round <= 4; round++) {
    const reloading = reload(s, config(round));
    for (const person of [s.people.asker, s.people.reviewer, s.people.asker]) {
      const word = `word${asked.length}x`;
      asked.push([s.open(word, person), word]);
    }
    expect((await reloading).changed).toEqual(['agents.default.limits']);
  }
  for (const [place, word] of asked) await s.sees(place, word);
  await s.settled();
  expect(asked.map(([place, word]) => s.count(place, word))).toEqual(asked.map(() => 1));
  expect(s.bot.log().match(/now the active one/g)).toHaveLength(1);
});

test('a reload brings people, instructions, skills, models, sources, schedules and a first webhook', async ({
  startBot,
}) => {
  const s = await startBot('telegram', { main: callsOnce(['search_knowledge', { query: 'parking' }]) });
  await s.write('AGENT.md', 'Speak like a sailor.');
  await s.write('skills/knots/SKILL.md', '---\nname: knots\ndescription: Ties a bowline.\n---\nLoop it.');
  await s.write('handbook/parking.md', '# Parking\nParking is on level three.');
  await s.write('.env', `ALERTS_SECRET=${SECRET}`);
  const chat = `telegram:${s.people.stranger}`;
  await reload(s, {
    bindings: [{ chat: 'telegram:dm', users: [s.people.stranger] }],
    agents: { default: { model: 'anthropic/second', knowledge: ['handbook'] } },
    knowledge: { handbook: { path: './handbook' } },
    schedules: { digest: { chat, prompt: 'Sum up.', cron: '0 9 1 1 *' } },
    webhooks: { alerts: { chat: 'telegram:-1000700', secretEnv: 'ALERTS_SECRET' } },
  });
  await s.until(() => s.bot.log().includes('Synced a source'));
  await s.sees(s.open(`where do I park? ${SECRET}`, s.people.stranger), 'alldone');
  const request = s.asked('main').at(-1);
  expect(request.system).toContain('Speak like a sailor.');
  expect(request.body.model).toBe('second');
  expect(toolResults(request)[0].text).toContain('level three');
  expect(JSON.stringify(request.body)).toContain('Ties a bowline.');
  expect(JSON.stringify(request.body)).not.toContain(SECRET);
  await s.until(async () => (await s.sql('SELECT FROM schedule')).length === 1);
  const post = () =>
    fetch(`${consoleOf(s.bot)}/hooks/alerts`, {
      method: 'POST',
      headers: { authorization: `Bearer ${SECRET}` },
      body: 'disk',
    });
  expect((await post()).status).toBe(202);

  await reload(s, {});
  expect((await post()).status).toBe(404);
  await s.until(async () => (await s.sql('SELECT FROM schedule')).length === 0);
});

test('the command, the console and doctor say what is in force', async ({ startBot }) => {
  const s = await startBot('telegram');
  const operator = await signedIn(s, operatorLink(s));
  const warnings = async (path) => textsOf(await operator.get(path), '.banner.warn').join('\n');

  await s.write('agate.yaml', '\nbindigs: []');
  expect(await s.cli('reload')).toMatchObject({ code: 1, stderr: expect.stringContaining('agate.yaml:2: bindigs') });
  expect(await warnings('/')).toContain('agate.yaml:2: bindigs');

  await s.configure({ timezone: 'Asia/Tokyo', lanes: { perWorker: 2 } });
  expect(await warnings('/')).toMatch(/The config of agate on .* differs/);
  expect(await s.cli('reload')).toMatchObject({
    code: 0,
    stdout: 'Reloaded 1 process.\nChanged: timezone\nNeeds a restart: lanes.perWorker\n',
  });
  expect((await s.cli('doctor')).stdout).toContain('Restart it to apply lanes.perWorker.');

  await s.configure({ timezone: 'Asia/Tokyo' });
  expect(await warnings('/config')).toBe('');
  expect(textsOf(await operator.get('/config'), '[data-label=Keys]')).toEqual(['timezone', '']);
  expect(JSON.parse((await s.cli('reload', '--history', '--json')).stdout)[0].keys).toEqual(['timezone']);

  await s.bot.stop();
  expect(await s.cli('reload')).toMatchObject({ code: 1, stdout: expect.stringContaining('Agate is not running') });
});

test('in a fleet, SIGHUP reloads one process and the command all of them', async ({ startBot }) => {
  const s = await startBot('telegram', { start: false });
  const worker = s.spawn(['worker'], { TELEGRAM_BOT_TOKEN: '' });
  const gateway = s.spawn(['gateway'], { ANTHROPIC_API_KEY: '' });
  await s.until(() => [worker, gateway].every(({ log }) => log().includes('Agate is running')));
  const hashes = async () => (await s.sql('SELECT DISTINCT config_hash FROM process')).length;
  expect(await hashes()).toBe(1);

  await s.configure({ bindings: [{ chat: 'telegram:dm', users: [s.people.stranger] }] });
  worker.signal('SIGHUP');
  await s.until(async () => (await hashes()) === 2);
  const { ok, processes } = JSON.parse((await s.cli('reload', '--json')).stdout);
  expect([ok, ...processes.map(({ changed }) => changed)]).toEqual([true, ['bindings'], []]);
  await s.sees(s.open('hello', s.people.stranger), 'answer1');
});

test('at a terminal, SIGHUP reloads, and closing the terminal stops Agate cleanly', async ({ startBot }) => {
  const s = await startBot('telegram', { start: false });
  const terminal = openPty(s.dir, s.env, ['start']);
  try {
    await terminal.sees(/Agate is running/);
    const [{ name }] = await s.sql('SELECT name FROM process');
    process.kill(Number(/pid (\d+)/.exec(name)[1]), 'SIGHUP');
    await terminal.sees(/The config was reloaded/);
  } finally {
    await terminal.close();
  }
  await s.until(async () => (await s.sql('SELECT FROM process')).length === 0, 'a clean stop');
});
