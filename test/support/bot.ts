// A whole Agate, in a folder and a database of its own, between a stand-in messenger and a scripted model.
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { test as base } from 'vitest';
import { createBoot } from '../../apps/cli/boot.js';
import { startRoles } from '../../apps/cli/serve.js';
import { startModel } from '../fakes/model/server.js';
import { spawnAgate } from './agate-process.js';
import { startMessenger } from './messengers.js';
import { createDatabase, dropDatabase } from './postgres.js';
import { runWarm } from './warm-agate.js';

export { PLATFORMS } from './messengers.js';

export const MODEL_KEY = 'sk-test-model-key';
/** The defaults for these ids, written out so that `doctor` does not warn of a guess. */
const STAND_IN_TRAITS = { contextTokens: 200_000, maxOutputTokens: 8192, images: true, replySchema: false };
export const verdict = (fields = {}) => ({
  text: JSON.stringify({ passed: true, misses: [], reflection: '', retryable: false, ...fields }),
});
export const FAIL = verdict({
  passed: false,
  misses: ['unsupported claim'],
  reflection: 'read the ledger',
  retryable: true,
});
export const FINAL_FAIL = verdict({ passed: false, misses: ['unsupported claim'], reflection: 'read the ledger' });

export const numbered = (_request, n) => ({ text: `answer${n}` });
export const promptOf = (request) => request.messages.map(({ text }) => text).join('\n');
export const toolResults = (request) => request.messages.filter(({ role }) => role === 'tool');
/** A main model that makes these calls, each `[name, input]`, in one batch, and then answers "alldone". */
export const callsOnce =
  (...calls) =>
  (request) =>
    toolResults(request).length > 0
      ? { text: 'alldone' }
      : { toolCalls: calls.map(([name, input]) => ({ name, input })) };

/** A model's answer that waits until the test calls `open`. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, after: (answer) => opened.then(() => answer) };
}

async function runInProcess(cwd, env) {
  const lines = [];
  const boot = await createBoot({ cwd, env, logTo: { write: (line) => lines.push(line) } });
  await startRoles(boot, { gateway: true, worker: true }).catch(async (error) => {
    await boot.close();
    throw error;
  });
  return { stop: boot.close, log: () => lines.join(''), isAlive: () => true };
}

/**
 * `main` and `judge` answer the model's requests (see fakes/model/server.js), and are also given the call's number,
 * from 1. `config` is laid over agate.yaml, and may be a function of the messenger. `files` are written beside it.
 * With `process`, Agate is the built command, which can be killed. Without it, it runs in this process, which is
 * much quicker. With `privateCluster` it runs its own Postgres, and with `start: false` the test starts it.
 */
async function createBot(cleanUps, platform = 'telegram', options = {}) {
  const { main = numbered, judge = () => verdict(), config = {}, files = {} } = options;
  const dir = await mkdtemp(join(tmpdir(), 'agate-'));
  cleanUps.push(() => rm(dir, { recursive: true, force: true, maxRetries: 3 }));
  const chat = await startMessenger(platform);
  const roleOf = ({ system }) => (system.includes('"retryable"') ? 'judge' : 'main');
  const asked = (role) => model.requests.filter((request) => roleOf(request) === role);
  const model = await startModel({
    respond: (request) => world[roleOf(request)](request, asked(roleOf(request)).length),
  });
  cleanUps.push(() => Promise.all([chat.server.close(), model.close()]));

  const databaseUrl = options.privateCluster ? undefined : await createDatabase();
  if (databaseUrl) cleanUps.push(() => dropDatabase(databaseUrl));
  // Tests ask the same question until it holds, and a connection costs far more than a query.
  const pool = new pg.Pool({ connectionString: databaseUrl }).on('error', () => {});
  cleanUps.push(() => pool.end());
  const env = {
    ...chat.env,
    ANTHROPIC_API_KEY: MODEL_KEY,
    ANTHROPIC_BASE_URL: model.url,
    ...(databaseUrl && { DATABASE_URL: databaseUrl }),
    ...options.env,
  };
  const processes = [];

  const world = {
    ...chat,
    dir,
    env,
    model,
    databaseUrl,
    /** Both may be replaced at any time. */
    main,
    judge,
    asked,
    bot: undefined,

    async until(check, what = String(check)) {
      const deadline = Date.now() + Number(process.env.TEST_WAIT_MS ?? 45_000);
      // A long wait, as for a lease or a process, asks less often.
      for (let pauseMs = 15; Date.now() < deadline; pauseMs = Math.min(pauseMs * 1.1, 100)) {
        const value = await check();
        if (value) return value;
        await sleep(pauseMs);
      }
      throw new Error(`Waited in vain for ${what}\n${processes.map((each) => each.log().slice(-3000)).join('\n')}`);
    },
    texts: (place) => chat.shown(place).map(({ text }) => text),
    count: (place, word) => world.texts(place).filter((text) => text.includes(word)).length,
    sees: (place, word) =>
      world.until(() => world.texts(place).find((text) => text.includes(word)), `"${word}" in the chat`),
    deskShows: (word) =>
      world.until(() => chat.desk().find(({ text }) => text.includes(word)), `"${word}" at the desk`),
    card: (label) =>
      world.until(
        () => chat.desk().findLast(({ buttons }) => buttons.some((each) => each.label === label)),
        `a "${label}" button`,
      ),

    sql: async (text, values?) => (await pool.query(text, values)).rows,
    /** Every event of every timeline, oldest first, or those of one type. */
    events: async (type?) =>
      (await world.sql('SELECT event FROM timeline ORDER BY id'))
        .map(({ event }) => JSON.parse(event))
        .filter((event) => !type || event.type === type),
    /** Waits until nothing is left to run or to send, after which what has not happened never will. */
    settled: () =>
      world.until(async () => {
        const left = await world.sql(`
          SELECT FROM session WHERE due_at IS NOT NULL OR line IS NOT NULL UNION ALL SELECT FROM inbox WHERE NOT ready
          UNION ALL SELECT FROM outbox WHERE state IN ('pending', 'sending')`);
        return left.length === 0;
      }, 'all work to end'),

    async write(name, content) {
      await mkdir(dirname(join(dir, name)), { recursive: true });
      await writeFile(join(dir, name), content);
    },
    read: (name) => readFile(join(dir, name), 'utf8'),
    configure: (more) =>
      world.write(
        'agate.yaml',
        JSON.stringify({
          models: { main: 'anthropic/main', judge: 'anthropic/judge' },
          modelInfo: { 'anthropic/main': STAND_IN_TRAITS, 'anthropic/judge': STAND_IN_TRAITS },
          console: { port: 0 },
          bindings: [chat.binding],
          review: chat.review,
          ...(typeof more === 'function' ? more(chat) : more),
        }),
      ),
    /** For what has to end before the database and the stand-ins do. */
    cleanUpFirst: (cleanUp) => cleanUps.push(cleanUp),
    /** Runs a command to its end, and gives `{code, stdout, stderr}`. */
    cli: (...args) => runWarm(dir, env, args),
    /** Starts one more process, such as `worker`. It is stopped when the test ends. */
    spawn(args, more = {}) {
      processes.push(spawnAgate(dir, { ...env, ...more }, args));
      return processes.at(-1);
    },
    async start() {
      if (options.process) world.spawn(['start']);
      else processes.push(await runInProcess(dir, env));
      world.bot = processes.at(-1);
      await world.until(chat.server.connected, `a connection to ${platform}`);
    },
    /** Ends Agate with `stop` or `kill`, runs `meanwhile`, and starts it again. */
    async restart(how = 'stop', meanwhile = () => {}) {
      await world.bot[how]();
      await world.until(() => !chat.server.connected(), 'the connection to end');
      await meanwhile();
      await world.start();
    },
  };

  cleanUps.push(() => Promise.all(processes.map((each) => each.stop())));
  await world.configure(config);
  for (const [name, content] of Object.entries(files)) await world.write(name, content);
  if (options.start !== false) await world.start();
  return world;
}

/** `test`, with `startBot(platform, options)` at hand. It works in `test.concurrent` too. */
export const test = base.extend({
  async startBot({ task: _ }, use) {
    const cleanUps = [];
    await use((platform, options) => createBot(cleanUps, platform, options));
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  },
});
