import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { silentLog } from '../../libs/core/log.js';
import { startCluster } from '../../libs/store/cluster/cluster.js';
import { gate, promptOf, test, toolResults } from '../support/bot.js';

const LEASE_AT_MOST = '10 seconds';

const logs = (s, process, words) => s.until(() => process.log().includes(words), `"${words}" in a log`);

async function launch(s, role) {
  const process = s.spawn([role]);
  await logs(s, process, 'Agate is running');
  return process;
}

/** Starts a process that is the only one to serve the messenger or the queue, beside one for the other role. */
async function launchBeside(s, role) {
  const [first] = await Promise.all([launch(s, role), launch(s, role === 'worker' ? 'gateway' : 'worker')]);
  await s.until(s.server.connected);
  return first;
}

const echo = (request) => ({
  text: `got ${request.messages
    .at(-1)
    .text.match(/word\d+/g)
    .join(' ')}`,
});

const WRITER = { agents: { default: { workspace: './workspace', tools: { allow: ['write_file'] } } } };
const write = (path) => ({ toolCalls: [{ name: 'write_file', input: { path, content: 'x' } }] });
const isWritten = (s, path) => existsSync(join(s.dir, 'workspace', path));

test.concurrent('a standby takes over from a gateway that is killed', async ({ startBot, expect }) => {
  const s = await startBot('discord', { start: false, main: echo });
  const active = await launchBeside(s, 'gateway');
  const standby = await launch(s, 'gateway');
  const place = s.open('word1');
  await s.sees(place, 'got word1');
  expect(standby.log()).not.toContain('now the active one');

  await active.kill();
  // What is left of the dead gateway's lease is how long the standby has to wait.
  expect(await s.sql(`SELECT FROM gateway WHERE lease_until > now() + interval '${LEASE_AT_MOST}'`)).toEqual([]);
  s.say(place, 'word2');
  await logs(s, standby, 'now the active one');
  await s.sees(place, 'got word2');
  await s.settled();
  expect(s.count(place, 'got')).toBe(2);
});

test.concurrent('a paused gateway that wakes stores nothing and sends nothing', async ({ startBot, expect }) => {
  const slow = gate();
  const s = await startBot('telegram', { start: false, main: (request) => slow.after(echo(request)) });
  const sleeper = await launchBeside(s, 'gateway');
  const place = s.open('word1');
  await s.until(() => s.asked('main').length === 1 && s.server.connected());

  sleeper.signal('SIGSTOP');
  slow.open();
  s.say(place, 'word2');
  // Its successor is one that does nothing, so whatever happens now is the sleeper's doing.
  const succeed = `UPDATE gateway SET epoch = epoch + 1, lease_until = now() + interval '1 hour' WHERE lease_until < now()`;
  await s.until(async () => (await s.sql(`${succeed} RETURNING epoch`)).length > 0);
  sleeper.signal('SIGCONT');
  await logs(s, sleeper, 'lost its lease');
  expect(await s.sql('SELECT FROM inbox')).toHaveLength(1);
  expect(await s.sql('SELECT state FROM outbox')).toEqual([{ state: 'pending' }]);
  expect(s.count(place, 'got')).toBe(0);

  await s.sql('UPDATE gateway SET lease_until = now()');
  await s.sees(place, 'got word2');
  expect(s.count(place, 'got')).toBe(2);
});

test.concurrent('a paused worker that wakes writes nothing and starts no effect', async ({ startBot, expect }) => {
  const late = gate();
  const main = (request, n) => {
    if (n === 1) return late.after(write('stale.txt'));
    return toolResults(request).length > 0 ? { text: 'alldone' } : write('fresh.txt');
  };
  const s = await startBot('telegram', { start: false, main, config: WRITER });
  const sleeper = await launchBeside(s, 'worker');
  const place = s.open('write it');
  await s.until(() => s.asked('main').length === 1);
  sleeper.signal('SIGSTOP');
  late.open();
  s.spawn(['worker']);
  await s.sees(place, 'alldone');
  await s.settled();

  const records = () =>
    Promise.all(['checkpoint', 'receipt', 'timeline'].map((table) => s.sql(`SELECT count(*) FROM ${table}`)));
  const before = await records();
  sleeper.signal('SIGCONT');
  await logs(s, sleeper, 'A turn was cut off');
  await sleeper.stop();
  expect(await records()).toEqual(before);
  expect([isWritten(s, 'stale.txt'), isWritten(s, 'fresh.txt')]).toEqual([false, true]);
  expect(s.count(place, 'alldone')).toBe(1);
});

test.concurrent('SIGTERM lets one turn finish, hands another over, and takes no third', async ({
  startBot,
  expect,
}) => {
  const slow = gate();
  const main = (request) => {
    if (toolResults(request).length > 0) return { text: 'alldone' };
    return slow.after(promptOf(request).includes('write it') ? write('note.txt') : echo(request));
  };
  const s = await startBot('slack', { start: false, main, config: WRITER });
  const worker = await launchBeside(s, 'worker');
  const [short, long] = [s.open('word1'), s.open('write it')];
  await s.until(() => s.asked('main').length === 2);
  worker.signal('SIGTERM');
  await logs(s, worker, 'Stopping');
  const third = s.open('word3');
  await s.until(async () => (await s.sql('SELECT FROM inbox')).length === 3);
  slow.open();
  expect(await worker.exited).toEqual([0, null]);
  await s.sees(short, 'got word1');
  expect(s.asked('main')).toHaveLength(2);

  s.spawn(['worker']);
  await Promise.all([s.sees(long, 'alldone'), s.sees(third, 'got word3')]);
  expect(isWritten(s, 'note.txt')).toBe(true);
  // No step was paid for twice.
  expect(s.asked('main')).toHaveLength(4);
});

test.concurrent('a turn that is handed over is not taken for one that kills its worker', async ({
  startBot,
  expect,
}) => {
  const s = await startBot('telegram', { main: () => new Promise(() => {}) });
  s.open('think hard');
  await s.until(() => s.asked('main').length === 1);
  await s.bot.stop();
  expect(await s.sql('SELECT attempts, due_at IS NOT NULL AS due FROM session')).toEqual([{ attempts: 0, due: true }]);
});

test.concurrent('a rolling restart answers every message once, in order', async ({
  startBot,
  expect,
  onTestFinished,
}) => {
  const main = (request) => ({ ...echo(request), delayMs: 200 });
  const s = await startBot('slack', {
    start: false,
    main,
    config: { limits: { messagesPerMinute: 10_000, backlog: 10_000 } },
  });
  const [gateway, worker] = await Promise.all([launch(s, 'gateway'), launch(s, 'worker')]);
  await s.until(s.server.connected);
  const words = ['word0'];
  const place = s.open('word0');
  const talking = setInterval(() => s.say(place, words[words.push(`word${words.length}`) - 1]), 100);
  onTestFinished(() => clearInterval(talking));

  for (const [role, old] of Object.entries({ worker, gateway })) {
    await launch(s, role);
    await old.stop();
    expect(await old.exited).toEqual([0, null]);
  }
  clearInterval(talking);
  const answered = () => s.texts(place).flatMap((text) => text.match(/word\d+/g) ?? []);
  await s.until(() => answered().includes(words.at(-1)));
  await s.settled();
  expect(answered()).toEqual(words);
});

for (const [platform, isAcknowledged] of Object.entries({
  slack: ({ envelopes }) => envelopes.some(({ payload, ackedAt }) => ackedAt && payload.event.text.includes('word1')),
  telegram: ({ pendingUpdates }) => pendingUpdates().length === 0,
})) {
  test.concurrent(`${platform} is not acknowledged while Postgres is down`, async ({ startBot, expect }) => {
    const s = await startBot(platform, { start: false, main: echo });
    const state = { dataDir: s.dir, postgresBin: process.env.AGATE_POSTGRES_BIN };
    let cluster = await startCluster(state, silentLog, { settings: { fsync: 'off' } });
    try {
      s.env.DATABASE_URL = cluster.url;
      await s.start();
      await cluster.stop();
      const place = s.open('word1');
      await logs(s, s.bot, 'Connection lost');
      expect(isAcknowledged(s.server)).toBe(false);

      cluster = await startCluster(state, silentLog, { settings: { fsync: 'off' } });
      await s.sees(place, 'got word1');
      await s.until(() => isAcknowledged(s.server));
      await s.bot.stop();
      expect(s.count(place, 'got')).toBe(1);
    } finally {
      await cluster.stop();
    }
  });
}

test.concurrent("one person's flood of conversations does not starve another's question", async ({
  startBot,
  expect,
}) => {
  const slow = gate();
  const main = (request) => slow.after(echo(request));
  const s = await startBot('slack', { main, config: { lanes: { global: 2 } } });
  const stored = (count) => s.until(async () => (await s.sql('SELECT FROM inbox')).length === count);
  const flood = Array.from({ length: 30 }, (_, n) => s.open(`word${n}`));
  await stored(30);
  const quiet = s.open('word99', s.people.reviewer);
  await stored(31);
  slow.open();
  await Promise.all([quiet, ...flood].map((place) => s.sees(place, 'got')));
  expect(s.asked('main').findIndex((request) => promptOf(request).includes('word99'))).toBeLessThan(10);
});
