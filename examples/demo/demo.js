// Runs the built `agate start` between a stand-in Telegram and a scripted model, both on this machine.
import { cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { styleText } from 'node:util';
import { startModel } from '../../test/fakes/model/server.js';
import { spawnAgate } from '../../test/support/agate-process.js';
import { startMessenger } from '../../test/support/messengers.js';
import { LEDGER, QUESTIONS, script } from './script.js';

const paint = (style, text) => (process.stdout.isTTY ? styleText(style, text) : text);
const heading = (text) => console.log(`\n${paint('bold', text)}`);
const line = (who, text, style = 'dim') =>
  console.log(`  ${paint(style, who.padEnd(9))}${text.replace(/\n+/g, `\n${' '.repeat(11)}`)}`);

const dir = await mkdtemp(join(tmpdir(), 'agate-demo-'));
const chat = await startMessenger('telegram');
const model = await startModel({ respond: script(line) });
const env = { ...chat.env, ANTHROPIC_API_KEY: 'demo-key-not-real', ANTHROPIC_BASE_URL: model.url };
let bot;

async function until(check) {
  for (const deadline = Date.now() + 45_000; Date.now() < deadline && bot.isAlive(); await sleep(25)) {
    const value = check();
    if (value) return value;
  }
  throw new Error(`The demo did not get what it waited for. Agate's log:\n${bot.log()}`);
}

async function start() {
  bot = spawnAgate(dir, env);
  await until(chat.server.connected);
}

const seen = new Set();
async function reply() {
  const isNew = ({ id, text }) => !seen.has(id) && !/^(Working|Waiting)/.test(text);
  const { id, text } = await until(() => chat.shown(chat.people.asker).find(isNew));
  seen.add(id);
  line('agate', text, 'green');
}

function ask(text) {
  line('asker', text, 'cyan');
  chat.open(text);
}

async function cleanUp() {
  await bot?.stop();
  await Promise.all([chat.server.close(), model.close()]);
  await rm(dir, { recursive: true, force: true });
}
process.once('SIGINT', () => cleanUp().finally(() => process.exit(130)));

try {
  console.log('The gateway, queue, worker and Postgres here are the real ones.');
  console.log('The messenger is a local stand-in, and the model and the judge follow a script.');
  const config = {
    models: { main: 'anthropic/main', judge: 'anthropic/judge' },
    bindings: [chat.binding],
    review: chat.review,
    knowledge: { handbook: { path: './handbook' } },
    agents: { default: { workspace: './workspace', knowledge: ['handbook'] } },
    console: { port: 0 },
  };
  await writeFile(join(dir, 'agate.yaml'), JSON.stringify(config));
  await mkdir(join(dir, 'workspace'));
  await writeFile(join(dir, 'workspace/ledger.csv'), LEDGER);
  await cp(new URL('handbook', import.meta.url), join(dir, 'handbook'), { recursive: true });
  await start();
  await until(() => bot.log().includes('Synced a source'));

  heading('1. An answer from a handbook, with a citation that the judge has checked');
  ask(QUESTIONS.cited);
  await reply();

  heading('2. An answer that is repaired before anyone sees it');
  ask(QUESTIONS.repaired);
  await reply();

  heading('3. An answer that is held, and released by a reviewer');
  ask(QUESTIONS.held);
  await reply();
  const card = await until(() => chat.desk().find(({ buttons }) => buttons.length > 0));
  line('desk', `${card.text}\n${card.buttons.map(({ label }) => `[${label}]`).join(' ')}`, 'yellow');
  line('reviewer', 'presses Approve', 'cyan');
  chat.press(card, 'Approve');
  await reply();

  heading('4. A turn that survives SIGKILL');
  const before = model.requests.length;
  ask(QUESTIONS.killed);
  await until(() => model.requests.length > before);
  await bot.kill();
  line('', 'SIGKILL to Agate and its Postgres, in the middle of the model call.');
  line('', "Starting again. The turn resumes when the dead worker's lease runs out…");
  await start();
  await reply();

  console.log('\nTo run a bot of your own, see docs/quick-start.md.');
} finally {
  await cleanUp();
}
