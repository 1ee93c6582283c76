// docs/on-call.md, followed with a real Alertmanager, a gateway and two workers.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { promisify } from 'node:util';
import { expect, onTestFinished, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { gate, promptOf, test, toolResults } from '../support/bot.js';
import { freePort } from '../support/redis.js';
import { pathOf } from './programs.js';

const EXAMPLE = 'examples/on-call';
const SECRET = 'a'.repeat(64);
const [guide, agateYaml, alertmanagerYaml] = [
  'docs/on-call.md',
  `${EXAMPLE}/agate.yaml`,
  `${EXAMPLE}/alertmanager.yml`,
].map((path) => readFileSync(path, 'utf8'));

/** The worker dies with the first restart done, and its result not yet recorded. */
const DYING_CLUSTER = `import { existsSync, readFileSync, writeFileSync } from 'node:fs';
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = (text) => {
  if (!text.includes('has been restarted') || existsSync('killed')) return write(text);
  writeFileSync('killed', readFileSync('restarts.log'));
  process.kill(process.ppid, 'SIGKILL');
  process.exit();
};`;

/** Gives `amtool`. Only the addresses and the waits differ from the example's. */
async function startAlertmanager(s, consoleUrl) {
  const config = parse(alertmanagerYaml.replace('http://127.0.0.1:7450', consoleUrl));
  Object.assign(config.route, { group_wait: '0s', group_interval: '1s' });
  await s.write('alertmanager.yml', stringify(config));
  const address = `127.0.0.1:${await freePort()}`;
  const flags = ['--config.file=alertmanager.yml', '--storage.path=alertmanager', '--cluster.listen-address='];
  const program = await pathOf('prometheus-alertmanager');
  const alertmanager = spawn(program, [...flags, `--web.listen-address=${address}`], { cwd: s.dir, stdio: 'ignore' });
  const exited = once(alertmanager, 'exit');
  onTestFinished(async () => {
    alertmanager.kill('SIGKILL');
    await exited;
  });
  await vi.waitFor(async () => expect((await fetch(`http://${address}/-/ready`)).ok).toBe(true), { timeout: 30_000 });
  return async (...args) =>
    promisify(execFile)(await pathOf('amtool'), [`--alertmanager.url=http://${address}`, ...args]);
}

function responder(thinking) {
  const restarts = (...pods) => ({ toolCalls: pods.map((pod) => ({ name: 'cluster__restart_pod', input: { pod } })) });
  return (request) => {
    const { role, text } = request.messages.at(-1);
    if (text.includes('Restart them all')) return thinking.after(restarts('web-1', 'web-2', 'web-3', 'db-1'));
    if (text.includes('Not db-1')) return restarts('web-1', 'web-2', 'web-3');
    if (/"status": ?"resolved"/.test(text)) return { text: 'HighMemory is resolved.' };
    if (role !== 'tool') return { toolCalls: [{ name: 'cluster__get_pods', input: {} }] };
    return { text: text.includes('97%') ? 'All four pods are nearly out of memory.' : 'Two pods are restarted.' };
  };
}

test('an alert is looked into, and two of three restarts run once each although a worker dies', {
  timeout: 240_000,
}, async ({ startBot }) => {
  expect(guide).toContain(agateYaml.slice(agateYaml.indexOf('webhooks:')));
  expect(guide).toContain(alertmanagerYaml);
  const thinking = gate();
  const s = await startBot('slack', { main: responder(thinking), start: false, env: { ALERTS_SECRET: SECRET } });
  const { asker, reviewer } = s.people;
  await cp(EXAMPLE, s.dir, { recursive: true });
  await s.write('alerts.secret', `${SECRET}\n`);
  await s.write('dying.mjs', DYING_CLUSTER);
  const ids = {
    'slack:C0123ABCD': s.binding.chat,
    'slack:C0456EFGH': s.review.chat,
    U0123ABCD: asker,
    U0789IJKL: reviewer,
  };
  const config = parse(Object.entries(ids).reduce((yaml, [id, ours]) => yaml.replaceAll(id, ours), agateYaml));
  config.mcp.cluster.args.unshift('--import', './dying.mjs');
  await s.configure(config);

  const [gateway, ...workers] = ['gateway', 'worker', 'worker'].map((role) => s.spawn([role]));
  await s.until(() => s.server.connected() && [gateway, ...workers].every(({ log }) => log().includes('is running')));
  const amtool = await startAlertmanager(s, /"console":"(.*?)"/.exec(gateway.log())[1]);
  const alert = ['alert', 'add', 'alertname=HighMemory', 'service=web'];
  await amtool(...alert);

  const [home] = s.server.channels;
  const { id: thread } = await s.until(() =>
    s.shown(home).find(({ text }) => text === 'Alert from alerts: HighMemory'),
  );
  await s.sees(thread, 'nearly out of memory');

  s.server.say({ user: asker, thread, text: 'Restart them all.', mention: true });
  await s.until(() => s.asked('main').some((request) => promptOf(request).includes('Restart them all')));
  s.say(thread, 'Not db-1!');
  await s.until(async () => (await s.sql("SELECT FROM inbox WHERE body LIKE '%Not db-1%'")).length > 0);
  thinking.open();

  const card = await s.card('Pick');
  expect(card.text.match(/"pod": ".*?"/g)).toEqual(['web-1', 'web-2', 'web-3'].map((pod) => `"pod": "${pod}"`));
  s.press(card, 'Allow all', asker);
  await s.until(() => s.toldToPressers().length > 0);
  s.press(card, 'Pick');
  await s.until(s.hasForm);
  s.fillForm('1, 2: keep one up');

  const inDoubt = await s.card('It happened');
  expect([inDoubt.text.includes('web-1'), await s.read('killed')]).toEqual([true, 'web-1\n']);
  s.press(inDoubt, 'It happened');
  await s.sees(thread, 'Two pods are restarted');
  expect(toolResults(s.asked('main').at(-1)).at(-1).text).toContain('keep one up');
  expect(workers.filter(({ isAlive }) => isAlive())).toHaveLength(1);

  await amtool(...alert, `--end=${new Date().toISOString()}`);
  await s.sees(thread, 'HighMemory is resolved');
  await s.settled();
  expect(await s.read('restarts.log')).toBe('web-1\nweb-2\n');
  expect(s.count(home, 'Alert from')).toBe(1);
});
