// Records the fixture in format-1/ from a build of release 4d470f2, the last that wrote format 1:
//
//   node test/upgrade/record-format-1.js PATH_OF_THE_BUILT_RELEASE
//
// It drives that build against the stand-ins until work of every kind is unfinished, and saves what is then stored.
import { execFileSync } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import pg from 'pg';
import { saveFixture } from './fixture.js';
import { chatOf, createInstallation, DM, PEOPLE, TOPICS } from './installation.js';
import { commandReplies, consoleFigures, hookFields, printedBy } from './outputs.js';
import { promptOf, scriptOf } from './script.js';

const { asker, accountant, colleague } = PEOPLE;

/** Does something that opens a review, and gives the message id of its card. */
async function cardFor(old, act) {
  const before = old.cards().length;
  await act();
  return (await old.until(() => old.cards()[before], 'a card')).message_id;
}

async function startPayment(old, place, about) {
  old.say(place, `#pay ${about}`);
  await old.until(() => old.office.calls.includes(`pay ${about}`));
}

/** Gives the id under which the long result is stored. */
async function askForReport(old, place, about, userId) {
  await old.ask(place, `#report ${about}`, userId);
  const request = old.model.requests.findLast((each) => scriptOf(each).name === 'report');
  return /read_result \{"id":"(\w+)"/.exec(promptOf(request))[1];
}

async function writeHistory(old) {
  const longResults = {};
  for (const [name, place] of Object.entries({ dm: DM, shared: TOPICS.shared })) {
    for (const words of ['#first', '#wiki early', '#compact', '#repair', `#wiki ${name}`]) await old.ask(place, words);
    longResults[name] = await askForReport(old, place, name, place === DM ? asker : accountant);
  }
  await old.ask(TOPICS.shared, '#ledger shared', accountant);
  await old.ask(TOPICS.shared, '#payslip shared');

  await old.ask(DM, '#remember dm');
  const file = { name: 'notes.txt', data: Buffer.from('SECRET-upload\n') };
  await old.sees(DM, 'answer-upload', old.say(DM, '#upload', asker, { file }));
  await old.ask(DM, '#payslip dm');

  await old.ask(TOPICS.scheduled, '#delegateone');
  await old.ask(TOPICS.scheduled, '#schedule');
  await old.ask(TOPICS.scheduled, '!new', asker, 'afresh');
  await old.cli('schedules', 'add', '#clischedule', '--every', '6h', '--chat', chatOf(TOPICS.scheduled));
  await old.sql("UPDATE schedule SET next_at = now() WHERE source = 'chat'");
  await old.sees(TOPICS.scheduled, 'answer-chatschedule');
  return longResults;
}

async function openCards(old) {
  const cards = {};
  for (const name of ['approved', 'rejected']) {
    await old.ask(TOPICS[name], `#remember before${name}`);
    cards[name] = await cardFor(old, () => old.say(TOPICS[name], `#held ${name}`));
  }
  await old.ask(TOPICS.approved, '#behindhold', colleague, 'waiting for a reviewer');
  cards.unjudged = await cardFor(old, () => old.say(TOPICS.unjudged, '#unjudged'));
  await old.ask(TOPICS.refund, '#wiki earlier');
  cards.refund = await cardFor(old, () => old.say(TOPICS.refund, '#refund open'));
  cards.midway = await cardFor(old, () => old.say(TOPICS.midway, '#midway'));
  return cards;
}

/** Leaves a tool call, a sub-agent, a reply and the indexer each in the middle of its work, and kills the worker. */
async function cutOff(old, worker) {
  await old.until(async () => (await old.sql('SELECT FROM unindexed')).length === 0);
  const blocker = new pg.Client(old.databaseUrl);
  await blocker.connect();
  await blocker.query('BEGIN; LOCK TABLE exchange IN EXCLUSIVE MODE');

  const when = ({ text }) => text.includes('answer-unsent');
  old.telegram.inject({ method: 'sendMessage', when, status: 429, times: Infinity });
  old.say(TOPICS.unsent, '#unsent zebra');
  await old.until(() => old.telegram.calls.some(({ method, params }) => method === 'sendMessage' && when(params)));
  old.say(TOPICS.delegated, '#delegate');
  await old.until(() => old.model.requests.some((request) => scriptOf(request).name === 'slowchild'));
  await old.until(async () => (await old.sql('SELECT FROM unindexed')).length === 2, 'the quick sub-agent');
  await startPayment(old, TOPICS.cutOff, 'cutoff');
  await worker.kill();

  // The indexer's statement has outlived its worker, and would go on once the lock is given up.
  await old.sql("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE wait_event_type = 'Lock'");
  await blocker.end();
}

async function readCommands(old) {
  const sessionIn = async ({ threadId }) =>
    (await old.sql('SELECT id FROM session WHERE thread = $1', [threadId]))[0].id;
  const reviews = await old.sql(`SELECT DISTINCT ON (item::json #>> '{subject,kind}') id FROM review`);
  const commands = [
    'sessions list --json',
    'sessions verify --json',
    `sessions show ${await sessionIn(TOPICS.approved)} --json`,
    'review list --json',
    ...reviews.map(({ id }) => `review show ${id} --json`),
    'schedules list --json',
    `data export telegram:${accountant}`,
    `data export ${await sessionIn(TOPICS.refund)}`,
  ];
  const printed = {};
  for (const command of commands) printed[command] = await printedBy(old, command);
  return printed;
}

async function record(old, dumpDatabase) {
  // The first worker samples every answer. Killing it leaves an effect for the second to ask about.
  await old.configure({ sample: 1 });
  const [gateway, first] = await Promise.all([old.launch('gateway'), old.launch('worker')]);
  const sample = await cardFor(old, () => old.ask(TOPICS.sampled, '#sampled'));
  await startPayment(old, TOPICS.doubted, 'doubted');
  await first.kill();
  await old.configure();
  const worker = await old.launch('worker');
  const doubted = await cardFor(old, () => old.sees(TOPICS.doubted, 'took effect'));

  const longResults = await writeHistory(old);
  const cards = { sample, doubted, ...(await openCards(old)) };
  await cutOff(old, worker);
  old.say(TOPICS.waiting, '#waitingone');
  old.say(TOPICS.waiting, '#waitingtwo', colleague);

  const replies = await commandReplies(old);
  await gateway.stop();
  await old.until(async () => (await old.sql('SELECT FROM session WHERE lease_until > now()')).length === 0);
  const reader = await old.launch('gateway');
  const figures = await consoleFigures(old);
  await reader.stop();
  const notes = { cards, longResults, replies, figures, hookFields: await hookFields(old) };
  await saveFixture(old, dumpDatabase(), { ...notes, printed: await readCommands(old) });
}

if (process.argv.length !== 3) throw new Error('Give the folder of a built release 4d470f2.');
const release = resolve(process.argv[2]);
const fromRelease = (path) => import(pathToFileURL(join(release, 'dist/libs', path)));
const { startCluster } = await fromRelease('store/cluster/cluster.js');
const { findPostgres } = await fromRelease('programs/find.js');
const { silentLog } = await fromRelease('core/log.js');

const dataDir = await mkdtemp(join(tmpdir(), 'agate-record-'));
const postgresBin = (await findPostgres({ folder: process.env.AGATE_POSTGRES_BIN })).folder;
const cluster = await startCluster({ dataDir, postgresBin }, silentLog);
const old = await createInstallation({
  databaseUrl: cluster.url,
  bin: join(release, 'bin/agate.js'),
  isRecording: true,
});
const DUMP_OPTIONS = ['--no-owner', '--no-acl', '--exclude-schema=bullmq', '--rows-per-insert=1000'];
const dumpDatabase = () =>
  execFileSync(join(postgresBin, 'pg_dump'), [...DUMP_OPTIONS, cluster.url], {
    encoding: 'utf8',
    env: { PGTZ: 'UTC' },
    maxBuffer: 2 ** 28,
  });
try {
  await record(old, dumpDatabase);
} finally {
  await old.close();
  await cluster.stop();
  await rm(dataDir, { recursive: true });
}
