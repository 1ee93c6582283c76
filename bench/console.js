// node bench/console.js, after a build. Times the console's pages at 100,000 sessions, and what its trigger costs a turn.
import { availableParallelism, loadavg } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { findCluster } from '../dist/libs/store/cluster/cluster.js';
import { median, onStage } from './speed/stage.js';

const SESSIONS = 100_000;
const TRIGGER_SAMPLE = 3000;
const REVIEWER = 7;

/** One turn a session, spread over 29 days, with a request of 200 characters and an answer of 800. One in 20 is held. */
const turns = (from, to) => `
  CREATE TEMP TABLE made ON COMMIT DROP AS
    SELECT n, left(md5(n::text), 24) AS id, now() - (1 - n::float8 / ${to}) * interval '29 days' AS at,
      json_build_object('person', json_build_object('id', n::text, 'name', 'User ' || n), 'dm', true,
        'address', json_build_object('platform', 'telegram', 'chat', n::text)) AS asker,
      repeat('the monthly invoice for account ' || n || ' is late ', 20) AS text
    FROM generate_series(${from}, ${to}) AS n;
  INSERT INTO session (id, platform, chat) SELECT id, 'telegram', n FROM made;
  INSERT INTO review (id, session_id, turn_id, item, created_at, decision, decided_at)
    SELECT id, id, id, json_build_object('asker', asker, 'request', left(text, 200), 'subject', json_build_object(
      'kind', 'tool', 'tool', 'write_file', 'args', json_build_object('content', text), 'reason', 'ask: write_file')),
      at, CASE WHEN n % 400 > 0 THEN '{"action":"allow"}' END, CASE WHEN n % 400 > 0 THEN at + interval '9 minutes' END
    FROM made WHERE n % 20 = 0;
  INSERT INTO timeline (session_id, turn_id, at, type, event)
    SELECT id, id, at, event ->> 'type', event FROM made, unnest(ARRAY[
      json_build_object('type', 'turn_started', 'asker', asker, 'agent', 'default', 'request', left(text, 200)),
      json_build_object('type', 'outcome', 'spent', json_build_object('usd', 0.01, 'tokens', 0), 'outcome', json_build_object(
        'kind', CASE WHEN n % 20 = 0 THEN 'held' ELSE 'answered' END, 'text', left(text, 800)))
    ]) AS event;
  DELETE FROM unindexed`;

async function timed(run) {
  const startedAt = performance.now();
  await run();
  return performance.now() - startedAt;
}

async function triggerCostMs(client) {
  const insert = async (setUp) => {
    await client.query(`BEGIN; ${setUp}`);
    const ms = await timed(() => client.query(turns(1, TRIGGER_SAMPLE)));
    await client.query('ROLLBACK');
    return ms;
  };
  const without = await insert('ALTER TABLE timeline DISABLE TRIGGER summarise_turn');
  return ((await insert('')) - without) / TRIGGER_SAMPLE;
}

async function signIn(link) {
  const { origin, searchParams } = new URL(link);
  const { headers } = await fetch(`${origin}/sign-in`, {
    method: 'POST',
    headers: { origin },
    body: searchParams,
    redirect: 'manual',
  });
  return async (path) => {
    const response = await fetch(origin + path, { headers: { cookie: headers.get('set-cookie').split(';')[0] } });
    if (!response.ok) throw new Error(`${path} gave status ${response.status}`);
    await response.text();
  };
}

async function measure(stage) {
  stage.start();
  await stage.time(1);
  const client = new pg.Client(await findCluster({ dataDir: join(stage.dir, '.agate') }));
  await client.connect();
  try {
    console.log(`The trigger adds ${(await triggerCostMs(client)).toFixed(2)} ms to a turn.`);
    await client.query(turns(1, SESSIONS));
    await client.query('VACUUM ANALYZE');
  } finally {
    await client.end();
  }

  const link = () => stage.telegram.botMessages(REVIEWER)[0]?.text.match(/http\S+/)[0];
  stage.telegram.pushMessage({ userId: REVIEWER, text: '!console' });
  await stage.telegram.waitFor(link, 30_000);
  const get = await signIn(link());
  const rows = {};
  const searches = ['', '?q=invoice', '?q=account+12345', '?q=nowhere', '?outcome=held'].map(
    (query) => `/sessions${query}`,
  );
  for (const path of ['/', '/?period=month', '/reviews', ...searches]) {
    const times = [];
    for (let round = 0; round < 11; round++) times.push(await timed(() => get(path)));
    rows[path] = { 'median ms': Math.round(median(times)), 'worst ms': Math.round(Math.max(...times)) };
  }
  console.table(rows);
}

await onStage('agate', measure, { review: { chat: 'telegram:-1000500', reviewers: [REVIEWER] } });
console.log(`Node ${process.version}, ${availableParallelism()} cores, load ${loadavg()[0].toFixed(2)}.`);
