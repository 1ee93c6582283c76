// One installation of Agate: its folder, its config and the stand-ins around it. The recorder runs the old build in
// it, and the tests run today's.
import { execFile } from 'node:child_process';
import { mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import pg from 'pg';
import { sendJson, serve } from '../fakes/http.js';
import { startModel } from '../fakes/model/server.js';
import { buttonsOf } from '../fakes/telegram/content.js';
import { startTelegram } from '../fakes/telegram/server.js';
import { AGATE, bareEnv, spawnAgate } from '../support/agate-process.js';
import { runWarm } from '../support/warm-agate.js';
import { answer, listed, text } from '../tools/mcp/protocol.js';
import { scriptedModel } from './script.js';

/** In the group, the accountant is answered by the agent `finance`, and the other two by `default`. */
export const PEOPLE = { asker: 100_001, accountant: 100_002, colleague: 100_003, reviewer: 100_009 };
export const GROUP = -1_000_700;
export const DESK = { chatId: -1_000_500 };
export const DM = { chatId: PEOPLE.asker };

const TOPIC_NAMES =
  'shared sampled approved rejected unjudged refund midway doubted cutOff delegated unsent waiting scheduled';
/** The group's topics. Each is a conversation of its own. */
export const TOPICS = Object.fromEntries(
  TOPIC_NAMES.split(' ').map((name, index) => [name, { chatId: GROUP, threadId: 1001 + index }]),
);
export const chatOf = ({ chatId, threadId }) => `telegram:${chatId}/${threadId}`;

const PRICED = { price: { input: 3, output: 15 } };
const OFFICE_TOOLS = ['wiki', 'payslip', 'ledger', 'report', 'pay', 'refund'];
const OWN_TOOLS = ['save_memory', 'forget_memory', 'create_schedule', 'delegate_task', 'write_file'];

const configFor = (officeUrl, sample) => ({
  models: { main: 'anthropic/main', judge: 'anthropic/judge' },
  modelInfo: { 'anthropic/main': PRICED, 'anthropic/judge': PRICED },
  console: { port: 0 },
  bindings: [
    { chat: 'telegram:dm', users: [PEOPLE.asker] },
    { chat: `telegram:${GROUP}`, users: [PEOPLE.accountant], agent: 'finance' },
    { chat: `telegram:${GROUP}`, users: [PEOPLE.asker, PEOPLE.colleague] },
  ],
  review: { chat: `telegram:${DESK.chatId}`, reviewers: [PEOPLE.reviewer], sample },
  agents: {
    default: {
      tools: {
        allow: [...OWN_TOOLS, 'office__wiki', 'office__payslip', 'office__report', 'office__pay'],
        ask: ['office__refund'],
      },
    },
    finance: { tools: { allow: ['office__ledger', 'office__report'] } },
  },
  mcp: {
    office: {
      url: officeUrl,
      effect: 'read',
      tools: { payslip: { data: 'personal' }, pay: { effect: 'mutate' }, refund: { effect: 'mutate' } },
    },
  },
  schedules: { digest: { chat: chatOf(TOPICS.scheduled), prompt: '#configschedule', every: '6h' } },
  budgets: [
    { per: 'user', period: 'day', usd: 50 },
    { per: 'agent', period: 'day', usd: 70 },
    { per: 'installation', period: 'month', usd: 90 },
  ],
  limits: { messagesPerMinute: 1000 },
  hooks: ['hooks.mjs'],
});

const HOOKS = `import { appendFileSync } from 'node:fs';
const names = 'UserPromptSubmit PreToolUse PostToolUse PreVerify PostVerify Stop SessionStart SessionEnd PreCompact PostCompact SubagentStart SubagentStop';
const write = (name) => (event) => appendFileSync(new URL('hooks.jsonl', import.meta.url), JSON.stringify({ [name]: event }) + '\\n');
export default Object.fromEntries(names.split(' ').map((name) => [name, write(name)]));
`;

/** An MCP server that lists every call in `calls`. While the old build is recorded, `pay` never returns. */
async function startOffice({ isRecording }) {
  const calls = [];
  const tools = {
    list: () => ({ tools: OFFICE_TOOLS.map((name) => listed(name)) }),
    call(name, { about }) {
      calls.push(`${name} ${about}`);
      if (name === 'pay' && isRecording) return new Promise(() => {});
      const secret = `SECRET-${name}-${about}`;
      return text(name === 'report' ? `${secret} ${'x'.repeat(24_000)} ${secret}-end` : secret);
    },
  };
  const server = await serve(async (req, res, body) => {
    if (req.method !== 'POST') return res.writeHead(405).end();
    const reply = await answer(JSON.parse(body), tools);
    return reply ? sendJson(res, 200, reply) : res.writeHead(202).end();
  });
  return { ...server, calls };
}

export async function createInstallation({ databaseUrl, bin = AGATE, isRecording = false }) {
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'agate-')));
  const telegram = await startTelegram();
  const model = await startModel({ respond: scriptedModel({ isRecording }) });
  const office = await startOffice({ isRecording });
  const pool = new pg.Pool({ connectionString: databaseUrl }).on('error', () => {});
  const env = {
    ...telegram.env,
    ANTHROPIC_API_KEY: 'sk-test-model-key',
    ANTHROPIC_BASE_URL: model.url,
    DATABASE_URL: databaseUrl,
  };
  const processes = [];

  const sql = async (statement, values) => (await pool.query(statement, values)).rows;
  const configure = ({ sample = 0 } = {}) =>
    writeFile(join(dir, 'agate.yaml'), JSON.stringify(configFor(office.url, sample)));

  async function until(check, what = String(check)) {
    const deadline = Date.now() + Number(process.env.TEST_WAIT_MS ?? 45_000);
    for (; Date.now() < deadline; await sleep(15)) {
      const value = await check();
      if (value) return value;
    }
    throw new Error(`Waited in vain for ${what}\n${processes.map((each) => each.log().slice(-3000)).join('\n')}`);
  }

  const shown = ({ chatId, threadId }) =>
    telegram.botMessages(chatId).filter((message) => message.message_thread_id === threadId);
  const textsAfter = (place, messageId) =>
    shown(place).flatMap((message) => (message.message_id > messageId ? (message.text ?? '') : []));
  const sees = (place, words, afterId = 0) =>
    until(() => textsAfter(place, afterId).find((each) => each.includes(words)), `"${words}" in the chat`);

  function say(place, words, userId = PEOPLE.asker, more = {}) {
    const mention = place.threadId ? `@${telegram.bot.username} ` : '';
    return telegram.pushMessage({ ...place, userId, text: `${mention}${words}`, ...more }).message_id;
  }

  await configure();
  await writeFile(join(dir, 'hooks.mjs'), HOOKS);

  return {
    dir,
    dataDir: join(dir, '.agate'),
    databaseUrl,
    telegram,
    model,
    office,
    configure,
    sql,
    until,
    say,
    sees,
    count: (place, words) => textsAfter(place, 0).filter((each) => each.includes(words)).length,
    /** Says `words`, and gives the reply that holds `expected`. That is the script's answer unless it is given. */
    ask: (place, words, userId, expected = `answer-${/#(\w+)/.exec(words)[1]}`) =>
      sees(place, expected, say(place, words, userId)),
    /** The messages at the desk that still have buttons. */
    cards: () => shown(DESK).filter((message) => buttonsOf(message).length > 0),
    press: (messageId, label) => telegram.pressButton({ ...DESK, userId: PEOPLE.reviewer, messageId, label }),
    /** Waits until nothing is left to run or to send, after which what has not happened never will. */
    settled: () =>
      until(async () => {
        const left = await sql(`
          SELECT FROM session WHERE due_at IS NOT NULL UNION ALL SELECT FROM inbox WHERE NOT ready
          UNION ALL SELECT FROM outbox WHERE state IN ('pending', 'sending')`);
        return left.length === 0;
      }, 'all work to end'),
    /** Every event that a hook was given, each as `{[hook]: event}`. */
    hookEvents: async () => (await readFile(join(dir, 'hooks.jsonl'), 'utf8')).trim().split('\n').map(JSON.parse),

    /** Runs a command, and gives what it printed. It rejects if the command fails. */
    async cli(...args) {
      if (bin === AGATE) {
        const { code, stdout, stderr } = await runWarm(dir, env, args);
        if (code !== 0) throw new Error(`\`agate ${args.join(' ')}\` ended with ${code}:\n${stderr}`);
        return stdout;
      }
      const options = { cwd: dir, env: bareEnv(dir, env), maxBuffer: 2 ** 28 };
      return (await promisify(execFile)(process.execPath, [bin, ...args], options)).stdout;
    },
    /** Starts `gateway`, `worker` or `start`, and waits until it runs. */
    async launch(command, build = bin) {
      const started = spawnAgate(dir, env, [command], build);
      processes.push(started);
      await until(() => started.log().includes('Agate is running'), `agate ${command} to run`);
      return started;
    },
    async close() {
      await Promise.all(processes.map((each) => each.stop()));
      await Promise.all([telegram.close(), model.close(), office.close(), pool.end()]);
      await rm(dir, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
