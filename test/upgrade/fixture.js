// Saves and loads what the old build left behind: its database, its data folder and the messenger's chats.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { cp, mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { buttonsOf } from '../fakes/telegram/content.js';
import { DESK, DM, GROUP, PEOPLE } from './installation.js';

const FOLDER = fileURLToPath(new URL('format-1', import.meta.url));
const DATA_DIR = '{{data folder}}';
/** How long ago a loaded recording ended. Every lease has run out by then, and nothing else has. */
const AGE_MS = 60_000;

const read = (name) => readFileSync(join(FOLDER, name), 'utf8');
const readLines = (name) => read(name).trim().split('\n').map(JSON.parse);
const writeLines = (name, values) =>
  writeFile(
    join(FOLDER, name),
    values.map((each) => `${JSON.stringify(each)}\n`),
  );

/** What the recorder noted, by name. */
export const recorded = () => Object.fromEntries(readLines('recorded.jsonl'));

/** Leaves out what only psql or one version of Postgres reads, and writes the filler of long results as `{{x*COUNT}}`. */
const shorten = (dump) =>
  dump
    .replace(/^(--|\\|SET (?!check_function_bodies)).*\n/gm, '')
    .replace(/;\n\n+/g, ';\n')
    .replace(/(x|78)\1{199,}/g, (run, unit) => `{{${unit}*${run.length / unit.length}}}`)
    .trimStart();

export async function saveFixture({ dataDir, telegram }, dump, notes) {
  await rm(FOLDER, { recursive: true, force: true });
  await mkdir(FOLDER);
  await writeFile(join(FOLDER, 'database.sql'), shorten(dump).replaceAll(dataDir, DATA_DIR));
  await cp(join(dataDir, 'workspaces'), join(FOLDER, 'workspaces'), { recursive: true });
  await writeLines('recorded.jsonl', Object.entries({ endedAt: new Date(), ...notes }));
  await writeLines(
    'chats.jsonl',
    [DM.chatId, GROUP, DESK.chatId].flatMap(telegram.messages).map((message) => ({
      chatId: message.chat.id,
      threadId: message.message_thread_id,
      id: message.message_id,
      userId: message.from.id,
      text: message.text,
      buttons: buttonsOf(message).length > 0 ? buttonsOf(message) : undefined,
    })),
  );
}

/** Budgets count by the calendar. The spend goes to tomorrow's accounts too, in case midnight passes during a test. */
const MOVE_SPEND_TO_TODAY = `
  WITH old AS (DELETE FROM spend RETURNING *, substring(account FROM '\\S+$') AS period)
  INSERT INTO spend
  SELECT DISTINCT replace(account, period, left(((now() AT TIME ZONE 'UTC')::date + days)::text, length(period))), usd, tokens
  FROM old, generate_series(0, 1) AS days`;

/** A sub-agent's checkpoints name its workspace, so their hashes are made again for the folder of this run. */
async function rehashSubAgents(client) {
  const { rows } = await client.query(`
    SELECT session_id, seq, body, hash FROM checkpoint JOIN session ON id = session_id
    WHERE parent_id IS NOT NULL ORDER BY session_id, seq`);
  let parent;
  for (const row of rows) {
    const body = row.seq === 1 ? row.body : row.body.replace(parent.before, parent.after);
    parent = { before: row.hash, after: createHash('sha256').update(body).digest('hex') };
    const values = [body, parent.after, row.session_id, row.seq];
    await client.query('UPDATE checkpoint SET body = $1, hash = $2 WHERE session_id = $3 AND seq = $4', values);
  }
}

/** Fills an empty database. The times in its columns move up to the present, and those inside JSON stay. */
export async function loadDatabase(url, dataDir) {
  const shiftMs = Date.now() - AGE_MS - Date.parse(recorded().endedAt);
  const shifted = (_literal, time) => `'${new Date(Date.parse(`${time}Z`) + shiftMs).toISOString()}'`;
  const dump = read('database.sql')
    .replace(/\{\{(x|78)\*(\d+)\}\}/g, (_run, unit, count) => unit.repeat(count))
    .replace(/'(\d{4}-\d\d-\d\d [\d:.]+)\+00'/g, shifted)
    .replaceAll(DATA_DIR, dataDir);
  const client = new pg.Client(url);
  await client.connect();
  try {
    await client.query(`${dump}; RESET search_path; ${MOVE_SPEND_TO_TODAY}`);
    await rehashSubAgents(client);
  } finally {
    await client.end();
  }
}

export const loadWorkspaces = (folder) =>
  cp(join(FOLDER, 'workspaces'), join(folder, 'workspaces'), { recursive: true });

/** Puts every message back under its id, as one that the bot has already fetched. */
export async function loadChats(telegram) {
  for (const { chatId, threadId, id, userId, text, buttons } of readLines('chats.jsonl')) {
    // A message that was deleted has left a gap in the ids.
    while (telegram.messages(chatId).length < id - 1) telegram.pushMessage({ chatId, userId: PEOPLE.asker });
    const fields = {
      ...(userId === telegram.bot.id && { from: telegram.bot }),
      reply_markup: buttons && { inline_keyboard: [buttons] },
    };
    telegram.pushMessage({ chatId, threadId, userId, text, fields });
  }
  const offset = telegram.pendingUpdates().at(-1).update_id + 1;
  await fetch(`${telegram.url}/bot${telegram.env.TELEGRAM_BOT_TOKEN}/getUpdates?offset=${offset}`);
}
