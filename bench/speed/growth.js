// What must not grow: with the number of sessions, with a session's length, and with time. And what must, with workers.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { findCluster } from '../../dist/libs/store/cluster/cluster.js';
import { median, onStage, pssMiB, users } from './stage.js';

async function sql(stage, text) {
  const client = new pg.Client(await findCluster({ dataDir: join(stage.dir, '.agate') }));
  await client.connect();
  return client.query(text).finally(() => client.end());
}

async function oneByOne(stage, userIds) {
  const times = [];
  for (const userId of userIds) times.push(await stage.time(userId));
  return median(times);
}

/** Copies the rows of one real turn, under new ids. */
const copies = (count) => `
  CREATE TEMP TABLE one AS SELECT id FROM session WHERE chat = '1';
  CREATE TEMP TABLE ids AS SELECT left(md5(n::text), 24) AS id FROM generate_series(1, ${count}) AS n;
  INSERT INTO session (id, platform, chat, events, taken, head, base) SELECT id, 'telegram', id, 1, 1, 1, 1 FROM ids;
  INSERT INTO inbox (session_id, seq, platform, source, chat, message_id, author_id, kind, body, ready, busy)
    SELECT ids.id, seq, platform, source, ids.id, message_id, ids.id, kind, body, true, false FROM ids, inbox, one WHERE session_id = one.id;
  INSERT INTO checkpoint (session_id, seq, body, hash) SELECT ids.id, seq, body, hash FROM ids, checkpoint, one WHERE session_id = one.id;
  INSERT INTO timeline (session_id, turn_id, at, type, event) SELECT ids.id, ids.id, at, type, event FROM ids, timeline, one WHERE session_id = one.id;
  INSERT INTO turn (id, session_id, trigger, principal, agent, last_seq, started_at, ended_at, state, outcome, result, delivery,
      platform, chat, dm, author_id, author_name, request, title, words)
    SELECT ids.id, ids.id, trigger, 'telegram:' || ids.id, agent, last_seq, started_at, ended_at, state, outcome, result, delivery,
      platform, ids.id, dm, ids.id, author_name, request, title, words FROM ids, turn, one WHERE session_id = one.id;
  INSERT INTO outbox (key, platform, conversation_key, address, content, turn_id, state)
    SELECT ids.id, platform, ids.id, address, content, ids.id, 'sent' FROM ids, outbox WHERE conversation_key = 'telegram:1';
  ANALYZE; CHECKPOINT`;

async function bySessions(stage) {
  stage.start();
  await stage.time(1);
  await oneByOne(stage, users(100));
  const few = await oneByOne(stage, users(60, 2000));
  await sql(stage, copies(100_000));
  // The copies are indexed for search all at once, where real turns would have been as they came.
  const unindexed = "SELECT FROM turn WHERE outcome = 'answered' AND NOT indexed LIMIT 1";
  while ((await sql(stage, unindexed)).rowCount > 0) await sleep(1000);
  await sql(stage, 'VACUUM ANALYZE');
  await sleep(5000);
  return {
    what: 'Median turn in ms, at about 100 and at 100,000 sessions',
    from: few,
    to: await oneByOne(stage, users(60, 3000)),
    most: 1.5,
  };
}

async function byLength(stage) {
  const stored = async () => {
    const sizes = { inbox: 'body', checkpoint: 'body', timeline: 'event', outbox: 'content' };
    const sums = Object.entries(sizes).map(
      ([table, column]) => `(SELECT coalesce(sum(octet_length(${column})), 0) FROM ${table})`,
    );
    return Number((await sql(stage, `SELECT ${sums.join(' + ')} AS bytes`)).rows[0].bytes);
  };
  async function bytesPerTurn(turns) {
    const before = await stored();
    await oneByOne(stage, Array(turns).fill(1));
    return ((await stored()) - before) / turns;
  }
  stage.start();
  await stage.time(1);
  const early = await bytesPerTurn(20);
  await bytesPerTurn(460);
  return {
    what: 'Bytes stored per turn, at turn 20 and at turn 500',
    from: early,
    to: await bytesPerTurn(20),
    most: 1.1,
  };
}

async function byTime(stage) {
  stage.start();
  const samples = [];
  for (let round = 0; round < 100; round++) {
    await stage.time(...users(200, 1000 + (round % 25) * 200));
    stage.model.requests.length = 0;
    stage.telegram.calls.length = 0;
    samples.push(pssMiB([stage.bot.pid]));
  }
  const [from, to] = [samples.slice(15, 35), samples.slice(80)].map(median);
  return { what: "Node's memory in MiB, around turn 5,000 and near turn 20,000", from, to, most: 1.2 };
}

async function byWorkers(stage) {
  stage.start();
  await stage.time(1);
  stage.model.delayMs = 2000;
  /** One round that fills every place, so that no worker is new, and then five that count. */
  async function turnsPerSecond(places, from) {
    await stage.time(...users(places, from));
    return (5 * places) / ((await stage.time(...users(5 * places, from + places))) / 1000);
  }
  const one = await turnsPerSecond(8, 1000);
  const more = [1, 2, 3].map(() => stage.start('worker'));
  while (!more.every((worker) => worker.log().includes('Agate is running'))) await sleep(100);
  return {
    what: 'Turns a second at 2 s a call and 8 turns a worker, with one worker and four',
    from: one,
    to: await turnsPerSecond(32, 2000),
    least: 3.5,
  };
}

export async function growth() {
  const rows = [];
  for (const measure of [bySessions, byLength, byTime]) rows.push(await onStage('agate', measure));
  rows.push(await onStage('agate', byWorkers, { lanes: { global: 64, perWorker: 8 } }));
  return rows.map((row) => ({ ...row, figure: row.to / row.from }));
}
