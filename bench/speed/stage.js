// What one measurement runs on: a stand-in Telegram, a stand-in model, an empty folder, and a bot.
import { readFileSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { startModel } from '../../test/fakes/model/server.js';
import { BOT_TOKEN, startTelegram } from '../../test/fakes/telegram/server.js';
import { spawnAgate, treeOf } from '../../test/support/agate-process.js';

const FLOOR = fileURLToPath(new URL('floor-bot.js', import.meta.url));
const PASS = JSON.stringify({ passed: true, misses: [], reflection: '', retryable: false });
const AT_ONCE = 64;

/** The judge is called on every turn, and answers at once, so that both bots wait equally long for models. */
function respond({ model, messages }) {
  if (model === 'judge') return { text: PASS, delayMs: 0 };
  const token = messages.at(-1).text.match(/tok\d+x/g);
  const text = `echo ${token?.at(-1)}`;
  // The floor does not even read a stream.
  return model === 'floor' ? { body: JSON.stringify({ content: [{ type: 'text', text }] }) } : { text };
}

export const pssMiB = (pids) =>
  pids.reduce(
    (sum, pid) => sum + Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))?.[1] ?? 0),
    0,
  ) / 1024;

export async function onStage(name, measure, config = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'agate-bench-'));
  const [telegram, model] = await Promise.all([startTelegram(), startModel({ respond })]);
  const env = { ...telegram.env, ANTHROPIC_API_KEY: 'bench-key-not-real', ANTHROPIC_BASE_URL: model.url };
  const floorEnv = {
    TELEGRAM_API: `${telegram.url}/bot${BOT_TOKEN}`,
    MODEL_URL: model.url,
    CONCURRENCY: String(AT_ONCE),
  };
  await writeFile(
    join(dir, 'agate.yaml'),
    JSON.stringify({
      models: { main: 'anthropic/main', judge: 'anthropic/judge' },
      bindings: [{ chat: 'telegram:dm', users: '*' }],
      lanes: { global: AT_ONCE, perWorker: AT_ONCE },
      limits: { messagesPerMinute: 100_000 },
      console: { port: 0 },
      ...config,
    }),
  );
  const started = [];
  let sent = 0;

  const stage = {
    dir,
    env,
    telegram,
    model,
    bot: undefined,
    start(role = 'start') {
      stage.bot = name === 'floor' ? spawnAgate(dir, floorEnv, [], FLOOR) : spawnAgate(dir, env, [role]);
      started.push(stage.bot);
      return stage.bot;
    },
    memoryMiB: () => pssMiB(treeOf(stage.bot.pid)),
    send(userId) {
      const token = `tok${++sent}x`;
      return { userId, token, sentAt: telegram.pushMessage({ userId, text: `hi ${token}` }).at };
    },
    replies: ({ userId, token }) => telegram.botMessages(userId).filter(({ text }) => text === `echo ${token}`),
    /** Waits for every turn's answer, and gives the time of the last. */
    async answered(turns) {
      let next = 0;
      const allIn = () => {
        while (next < turns.length && stage.replies(turns[next]).length > 0) next++;
        return next === turns.length;
      };
      if (!(await telegram.waitFor(allIn, 120_000)))
        throw new Error(`${name} left a message unanswered:\n${stage.bot.log()}`);
      return Math.max(...turns.map((turn) => stage.replies(turn)[0].at));
    },
    /** Milliseconds from one message each of these users, all at once, to the last answer. */
    async time(...userIds) {
      const turns = userIds.map(stage.send);
      return (await stage.answered(turns)) - turns[0].sentAt;
    },
  };

  try {
    return await measure(stage);
  } finally {
    for (const bot of started.reverse()) await bot.stop();
    await Promise.all([telegram.close(), model.close()]);
    await rm(dir, { recursive: true, force: true });
  }
}

export const users = (count, from = 1000) => Array.from({ length: count }, (_, index) => from + index);
export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
